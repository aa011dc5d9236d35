#include "stream/writer.h"

#include "base/file.h"
#include "format/render.h"
#include "stream/frame.h"
#include "stream/reader.h"
#include "table/builder.h"
#include "tool/messages.h"

#include <unistd.h>

enum { SEND_BYTES = 128 << 10, COPY_BELOW = 16 << 10, MENTION_BYTES = 80 };

struct writer {
	struct buf *out;
	struct buf held; /* is `out` when that goes to standard output */
	struct builder *batch;
	struct render *render; /* on a terminal */
	bool began, in_section;
	_Atomic bool failed; /* one thread may ask while another writes */
	bool broken;	     /* standard output takes no more */
	struct error error;
};

/* Sends what is held, with the lent bytes in their places. */
static void send_with(struct writer *w, const struct frame_loan *loans, size_t count)
{
	struct iovec parts[2 * FRAME_LOANS_MAX + 1];
	char *held = buf_room(&w->held, 0) - w->held.len;
	size_t used = 0, done = 0;

	for (const struct frame_loan *loan = loans; count--; done = loan++->at) {
		parts[used++] = (struct iovec){ held + done, loan->at - done };
		parts[used++] = (struct iovec){ (void *)loan->bytes, loan->len };
	}
	parts[used++] = (struct iovec){ held + done, w->held.len - done };
	w->held.len = 0;
	if (w->broken || !file_write_parts(STDOUT_FILENO, parts, used))
		return;
	if (!w->failed)
		error_errno(&w->error, "cannot write to standard output");
	w->failed = w->broken = true;
}

static void send_held(struct writer *w, size_t least)
{
	if (w->held.len >= least)
		send_with(w, NULL, 0);
}

static bool sends_frames(const struct writer *w)
{
	return w->out == &w->held && !w->render;
}

/* Large runs of bytes go out from where they lie. */
static void add_bytes(struct writer *w, const void *bytes, size_t len)
{
	if (sends_frames(w) && len >= COPY_BELOW) {
		send_with(w, &(struct frame_loan){ w->held.len, bytes, len }, 1);
	} else {
		buf_add(w->out, bytes, len);
		send_held(w, SEND_BYTES);
	}
}

static void emit(void *arg, struct table *t)
{
	struct writer *w = arg;
	struct frame_loans loans;

	loans.count = 0;
	if (w->failed)
		return;
	if (w->render) {
		if (t->type[0] != '$')
			render_table(w->render, t, w->out);
	} else if (frame_encode_lending(w->out, t, sends_frames(w) ? &loans : NULL, &w->error)) {
		w->failed = true;
	} else if (loans.count) {
		send_with(w, loans.at, loans.count);
	}
	send_held(w, SEND_BYTES);
}

struct writer *writer_to_memory(struct buf *frames)
{
	struct writer *w = xcalloc(1, sizeof(*w));

	w->out = frames;
	w->batch = builder_new(emit, w);
	return w;
}

static void drain(void *arg, struct buf *held)
{
	(void)held;
	send_held(arg, 1);
}

struct writer *writer_open(void)
{
	struct writer *w = writer_to_memory(NULL);

	w->out = &w->held;
	if (isatty(STDOUT_FILENO))
		w->render = render_new(&(struct render_options){ .drain = drain, .drain_arg = w });
	else
		file_widen_pipe(STDOUT_FILENO);
	return w;
}

void writer_free(struct writer *w)
{
	if (!w)
		return;
	if (w->render)
		render_free(w->render);
	builder_free(w->batch);
	buf_free(&w->held);
	free(w);
}

static void write_mark(struct writer *w, const char *type, const char *name, struct value v)
{
	builder_row(w->batch, type);
	builder_set(w->batch, name, v, HINT_NONE);
	builder_flush(w->batch);
}

void writer_begin(struct writer *w)
{
	if (w->in_section)
		writer_end(w, NULL);
	write_mark(w, "$begin", "version", value_uint(STREAM_VERSION));
	w->began = w->in_section = true;
}

void writer_end(struct writer *w, const struct error *failure)
{
	char *text = NULL;

	builder_flush(w->batch);
	bool failed = w->failed;

	if (failed && !failure)
		failure = &w->error;
	if (failure && failure->upstream)
		text = xstrdup(failure->text);
	else if (failure)
		text = xasprintf("%s: %s", tool_name(), failure->text);

	/* The next stage must hear of the failure. */
	w->failed = false;
	if (!w->in_section)
		write_mark(w, "$begin", "version", value_uint(STREAM_VERSION));
	write_mark(w, "$end", "error", value_string(text));
	w->failed = w->failed || failed;
	w->began = true;
	w->in_section = false;
	if (w->render)
		render_flush(w->render, w->out);
	send_held(w, 1);
	free(text);
}

void writer_table(struct writer *w, struct table *t)
{
	builder_flush(w->batch);
	emit(w, t);
}

static void render_frames(struct writer *w, const void *frames, size_t len)
{
	struct reader reader = { .in = input_from_memory(frames, len, "decoded rows") };
	struct table *t = table_new();
	struct error err;

	while (reader_next(&reader, t, &err) == READ_TABLE)
		emit(w, t);
	table_free(t);
	input_close(reader.in);
}

void writer_frames(struct writer *w, const void *frames, size_t len)
{
	builder_flush(w->batch);
	if (w->render)
		render_frames(w, frames, len);
	else if (!w->failed)
		add_bytes(w, frames, len);
}

void writer_row(struct writer *w, const char *type)
{
	builder_row(w->batch, type);
}

void writer_set(struct writer *w, const char *name, struct value v)
{
	builder_set(w->batch, name, v, HINT_NONE);
}

void writer_set_hinted(struct writer *w, const char *name, struct value v, enum hint hint)
{
	builder_set(w->batch, name, v, hint);
}

void writer_copy_row(struct writer *w, struct table *t, uint32_t row)
{
	builder_row(w->batch, t->type);
	for (struct field *f = t->fields + 1; f < t->fields + t->field_count; f++)
		builder_set(w->batch, f->name, field_get(t, f, row), f->hint);
}

void writer_flush(struct writer *w)
{
	builder_flush(w->batch);
	send_held(w, 1);
}

int writer_status(const struct writer *w, struct error *err)
{
	if (!w->failed)
		return 0;
	*err = w->error;
	return -1;
}

/* The stage that failed has told it whole, and so will the last one. */
static void mention(const struct error *passed_on)
{
	size_t len = strnlen(passed_on->text, MENTION_BYTES);

	while (len && (passed_on->text[len] & 0xc0) == 0x80)
		len--;
	tool_warn("an earlier stage failed: %.*s%s", (int)len, passed_on->text,
		  passed_on->text[len] ? "..." : "");
}

int writer_close(struct writer *w, const struct error *failure)
{
	builder_flush(w->batch);
	if (w->in_section || !w->began || failure || w->failed)
		writer_end(w, failure);
	send_held(w, 1);
	if (!failure && w->failed)
		failure = &w->error;
	int status = failure ? EXIT_FAILURE : EXIT_SUCCESS;

	if (failure && failure->upstream && !w->render && !w->broken)
		mention(failure);
	else if (failure)
		tool_fail(failure);

	writer_free(w);
	return status;
}
