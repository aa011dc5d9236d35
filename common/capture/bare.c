/* A bare buffer has no format, so only the user can say that a file is one. */
#include "capture/internal.h"

enum { PIECE_BYTES_MAX = 64 << 20 };

/* A buffer that a probe is still sending. What has come is handed on whenever the input pauses. */
struct live_buffer {
	struct capture_reader *reader;
	struct spill bytes;
	uint64_t handed, held;
	int status;
	struct error *err;
};

static void hand_on(struct live_buffer *b, bool more, bool paused)
{
	struct fragment f = capture_fragment_of(store_part(store_of_spill(&b->bytes), 0, b->held));

	f.offset = b->handed;
	f.continues = b->handed;
	f.more = more;
	f.paused = paused;
	b->reader->fragments = 0;
	b->status = b->status ? b->status : capture_reader_fragment(b->reader, &f, b->err);
	b->handed += b->held;
	b->held = 0;
}

static void on_pause(void *arg)
{
	struct live_buffer *b = arg;

	if (b->held)
		hand_on(b, true, true);
	b->reader->run->handler->stall(b->reader->run->arg);
}

static int refuse_empty(struct capture_reader *r, struct error *err)
{
	return CAPTURE_REFUSE(r, FINDING_EMPTY_BUFFER, UNKNOWN, err, "The buffer has no bytes.");
}

static int read_live(struct capture_reader *r, struct input *in, struct error *err)
{
	struct live_buffer b = { r, .status = capture_reader_begin(r, err), .err = err };
	const uint8_t *bytes;
	struct error unread;
	ssize_t have = 0;

	input_on_stall(in, on_pause, &b);
	while (!b.status && (have = input_peek(in, 1, &bytes, &unread)) > 0 && !b.status) {
		b.status = spill_write(&b.bytes, b.held, bytes, (size_t)have, err);
		b.held += (size_t)have;
		input_skip(in, (size_t)have);
		if (b.held >= PIECE_BYTES_MAX)
			hand_on(&b, true, false);
	}
	input_on_stall(in, NULL, NULL);
	if (b.handed || b.held)
		hand_on(&b, false, false);
	spill_close(&b.bytes);
	if (!b.status && have < 0)
		*err = unread;
	return b.status || have < 0 ? -1 : b.handed ? 0 : refuse_empty(r, err);
}

bool capture_bare_is_live(const struct capture_options *options, struct input *in)
{
	struct store ignored;

	return options->raw && options->takes_pieces && !input_is_compressed(in) &&
	       !input_seekable(in, &ignored);
}

int capture_bare_read(struct capture_reader *r, struct input *in, struct error *err)
{
	r->info.format = "raw";
	r->info.trace = r->options->wanted == CAPTURE_SPE ? CAPTURE_SPE : CAPTURE_CORESIGHT;
	r->info.buffer_count = 1;
	if (capture_bare_is_live(r->options, in))
		return read_live(r, in, err);
	if (capture_reader_load(r, in, err) || capture_reader_begin(r, err))
		return -1;
	struct fragment f = capture_fragment_of(r->file);

	if (r->options->kind_only)
		return 0;
	return f.size ? capture_reader_fragment(r, &f, err) : refuse_empty(r, err);
}
