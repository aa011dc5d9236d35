#include "cs/frames/deformat.h"

#include "base/mem.h"
#include "cs/frames/internal.h"

_Static_assert(PART_BYTES + STEP_DATA_ROOM <= DEFORMAT_PART_MAX, "a part may pass its limit");

enum { ID_PADDING = 0, ID_FLUSH = 0x7b, ID_TRIGGER = 0x7d, ID_SYNC = 0x7f };

struct deformatter {
	struct id_buffers buffers;
	id_buffers_split *split;
	void (*emit)(void *arg, const struct deformat_part *part);
	void *arg;

	struct frame_port port;
	size_t room; /* frames until a buffer may be full */
	uint64_t first_barrier;
	bool has_id; /* one has come since the start, or the last barrier */
	uint64_t without_id;
};

static void send(struct deformatter *d, unsigned id, bool more)
{
	struct id_buffer *buffer = &d->buffers.of[id];
	struct deformat_part part = {
		.id = id,
		.data = buffer->data,
		.len = (size_t)(buffer->data_end - buffer->data),
		.offset = buffer->data_end == buffer->data ? buffer->next : buffer->offset,
		.layout = buffer->layout,
		.layout_len = (size_t)(buffer->layout_end - buffer->layout),
		.wrapped = !buffer->open && d->first_barrier != UNKNOWN,
		.more = more,
	};

	if ((part.len || buffer->open) && id != ID_PADDING && id != ID_FLUSH && id != ID_TRIGGER &&
	    id != ID_SYNC)
		d->emit(d->arg, &part);
	buffer->data_end = buffer->data;
	buffer->layout_end = buffer->layout;
	buffer->open = more;
}

static void end_chunks(struct deformatter *d)
{
	for (unsigned i = 0; i < d->buffers.seen_count; i++)
		send(d, d->buffers.seen[i], false);
	d->buffers.id = ID_PADDING;
	d->has_id = false;
	d->room = STEP_FRAMES;
}

static void count_without_id(struct deformatter *d, const uint8_t *frame, size_t count)
{
	enum { FLAGS_AT = CS_FRAME_BYTES - 1 };

	for (; count && !d->has_id; count--, frame += CS_FRAME_BYTES) {
		unsigned at = 0;

		while (at < FLAGS_AT && !(frame[at] & 1))
			at += 2;
		d->has_id = at < FLAGS_AT;
		if (d->has_id)
			d->without_id += at + (at + 1 < FLAGS_AT && frame[FLAGS_AT] >> at / 2 & 1);
		else if (load64(frame) | load64(frame + 8))
			d->without_id += FLAGS_AT;
	}
}

static void take_frames(void *arg, const uint8_t *frames, size_t count, uint64_t offset)
{
	struct deformatter *d = arg;

	while (count) {
		if (!d->room) {
			for (unsigned i = 0; i < d->buffers.seen_count; i++) {
				const struct id_buffer *buffer = &d->buffers.of[d->buffers.seen[i]];

				if (buffer->data_end - buffer->data >= PART_BYTES ||
				    buffer->layout_end - buffer->layout >= LAYOUT_BYTES)
					send(d, d->buffers.seen[i], true);
			}
			d->room = STEP_FRAMES;
		}
		size_t step = MIN(count, d->room),
		       done = d->split(&d->buffers, frames, step, offset);

		d->room -= done;
		count_without_id(d, frames, done);
		if (done < step) {
			end_chunks(d);
			d->first_barrier = MIN(d->first_barrier, offset + done * CS_FRAME_BYTES);
			done++;
		}
		frames += done * CS_FRAME_BYTES;
		offset += done * CS_FRAME_BYTES;
		count -= done;
	}
}

struct deformatter *deformat_new(void (*emit)(void *arg, const struct deformat_part *part),
				 void *arg, bool plain)
{
	struct deformatter *d = xcalloc(1, sizeof(*d));

	d->split = plain ? id_buffers_split_plain : id_buffers_split_fastest(&d->buffers);
	d->emit = emit;
	d->arg = arg;
	d->room = STEP_FRAMES;
	id_buffers_add(&d->buffers, ID_PADDING);
	return d;
}

void deformat_free(struct deformatter *d)
{
	for (unsigned id = 0; id < DEFORMAT_IDS; id++) {
		free(d->buffers.of[id].data);
		free(d->buffers.of[id].layout);
	}
	free(d);
}

void deformat_begin(struct deformatter *d, enum framing framing, uint64_t offset)
{
	d->port = frame_port_new(framing, offset, take_frames, d);
	d->first_barrier = UNKNOWN;
}

void deformat_feed(struct deformatter *d, const uint8_t *bytes, size_t len)
{
	frame_port_feed(&d->port, bytes, len);
}

void deformat_flush(struct deformatter *d)
{
	for (unsigned i = 0; i < d->buffers.seen_count; i++) {
		const struct id_buffer *buffer = &d->buffers.of[d->buffers.seen[i]];

		if (buffer->data_end > buffer->data)
			send(d, d->buffers.seen[i], true);
	}
}

uint64_t deformat_end(struct deformatter *d)
{
	end_chunks(d);
	return d->first_barrier;
}

uint64_t deformat_bytes_without_id(const struct deformatter *d)
{
	return d->without_id;
}
