#include "stream/writer.h"

#include "base/file.h"
#include "stream/frame.h"
#include "stream/reader.h"
#include "table/builder.h"

#include <errno.h>

enum { SEND_BYTES = 128 << 10, COPY_BELOW = 16 << 10 };

struct writer {
	struct builder *builder;

	/* Tables go to `take`, or else frames to `out`, which is `held` on their way to `fd`. */
	int (*take)(void *arg, struct table *t, struct error *err);
	void *take_arg;
	struct buf *out;
	struct buf held;
	int fd;
	const char *name;

	bool began, in_section;
	_Atomic bool failed; /* one thread may ask while another writes */
	bool broken;	     /* the descriptor takes no more */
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
	if (w->broken || !file_write_parts(w->fd, parts, used))
		return;
	if (!w->failed)
		error_errno(&w->error, "cannot write to %s", w->name);
	w->failed = w->broken = true;
}

static void send_held(struct writer *w, size_t least)
{
	if (w->held.len >= least)
		send_with(w, NULL, 0);
}

static bool sends_frames(const struct writer *w)
{
	return w->out == &w->held;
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
	if (w->take) {
		w->failed = w->take(w->take_arg, t, &w->error);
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
	w->builder = builder_new(emit, w);
	return w;
}

struct writer *writer_to_fd(int fd, const char *name)
{
	struct writer *w = writer_to_memory(NULL);

	w->out = &w->held;
	w->fd = fd;
	w->name = name;
	file_widen_pipe(fd);
	return w;
}

struct writer *writer_to_tables(int (*take)(void *arg, struct table *t, struct error *err),
				void *arg)
{
	struct writer *w = writer_to_memory(NULL);

	w->take = take;
	w->take_arg = arg;
	return w;
}

void writer_free(struct writer *w)
{
	if (!w)
		return;
	builder_free(w->builder);
	buf_free(&w->held);
	free(w);
}

static void write_begin(struct writer *w)
{
	writer_row(w, "$begin");
	writer_set(w, "version", value_uint(STREAM_VERSION));
	builder_flush(w->builder);
	w->began = w->in_section = true;
}

void writer_begin(struct writer *w)
{
	builder_flush(w->builder);
	if (w->in_section && w->failed) {
		writer_end(w, NULL);
	} else if (w->in_section) {
		writer_row(w, "$end");
		writer_set(w, "more", value_bool(true));
	}
	write_begin(w);
}

char *writer_failure_text(const struct error *failure)
{
	if (failure->code == ERROR_UPSTREAM)
		return xstrdup(failure->text);
	return xasprintf("%s: %s", program_invocation_short_name, failure->text);
}

void writer_end(struct writer *w, const struct error *failure)
{
	builder_flush(w->builder);
	bool failed = w->failed;

	if (failed && !failure)
		failure = &w->error;
	char *text = failure ? writer_failure_text(failure) : NULL;

	/* The next stage must hear of the failure. */
	w->failed = false;
	if (!w->in_section)
		write_begin(w);
	writer_row(w, "$end");
	writer_set(w, "error", value_string(text));
	if (failure && *failure->finding)
		writer_set(w, "finding", value_string(failure->finding));
	writer_flush(w);
	w->failed = w->failed || failed;
	w->in_section = false;
	free(text);
}

void writer_table(struct writer *w, struct table *t)
{
	builder_flush(w->builder);
	emit(w, t);
}

static void hand_over_frames(struct writer *w, const void *frames, size_t len)
{
	struct reader reader = reader_of(input_from_memory(frames, len, "decoded rows"));
	struct table *t = table_new();
	struct error err;

	while (reader_next(&reader, t, &err) == READ_TABLE)
		emit(w, t);
	table_free(t);
	input_close(reader.in);
}

void writer_frames(struct writer *w, const void *frames, size_t len)
{
	builder_flush(w->builder);
	if (w->take)
		hand_over_frames(w, frames, len);
	else if (!w->failed)
		add_bytes(w, frames, len);
}

void writer_header(struct writer *w, const char *type, const char *const *names, size_t count)
{
	struct table *header = table_new();

	table_reset(header, type, 0);
	for (size_t i = 0; i < count; i++)
		table_set(header, names[i], value_bool(true));
	writer_table(w, header);
	table_free(header);
}

void writer_row(struct writer *w, const char *type)
{
	builder_row(w->builder, type);
}

void writer_set(struct writer *w, const char *name, struct value v)
{
	builder_set(w->builder, name, v, HINT_NONE);
}

void writer_set_hinted(struct writer *w, const char *name, struct value v, enum hint hint)
{
	builder_set(w->builder, name, v, hint);
}

void writer_copy_row(struct writer *w, struct table *t, uint32_t row)
{
	builder_row(w->builder, t->type);
	for (struct field *f = t->fields + 1; f < t->fields + t->field_count; f++)
		builder_set(w->builder, f->name, field_get(t, f, row), field_hint(f));
}

void writer_flush(struct writer *w)
{
	builder_flush(w->builder);
	send_held(w, 1);
}

int writer_status(const struct writer *w, struct error *err)
{
	if (!w->failed)
		return 0;
	*err = w->error;
	return -1;
}

void writer_finish(struct writer *w, const struct error *failure)
{
	builder_flush(w->builder);
	if (w->in_section || !w->began || failure || w->failed)
		writer_end(w, failure);
	send_held(w, 1);
}
