/* Strips what a trace port and a probe add to the formatter's frames. */
#include "cs/frames/internal.h"

struct frame_port frame_port_new(enum framing framing, uint64_t offset, port_take *take, void *arg)
{
	return (struct frame_port){
		.framing = framing, .take = take, .arg = arg, .offset = offset
	};
}

static void take_whole(struct frame_port *p, const uint8_t *frames, size_t count)
{
	if (count)
		p->take(p->arg, frames, count, p->offset);
	p->offset += count * CS_FRAME_BYTES;
}

static void gather(struct frame_port *p, uint8_t byte)
{
	if (!p->filled)
		p->frame_offset = p->offset;
	p->frame[p->filled++] = byte;
	p->offset++;
	/* ID 0x7f is reserved, so that a pair that starts with 0xff is always part of a sync. */
	if (p->framing != FRAMING_FRAMES && p->filled % 2 == 0 && p->frame[p->filled - 2] == 0xff)
		p->filled -= 2;
	if (p->filled == CS_FRAME_BYTES) {
		p->take(p->arg, p->frame, 1, p->frame_offset);
		p->filled = 0;
	}
}

static void feed_frames(struct frame_port *p, const uint8_t *bytes, size_t len)
{
	for (; len && p->filled; len--)
		gather(p, *bytes++);
	take_whole(p, bytes, len / CS_FRAME_BYTES);
	for (size_t i = len - len % CS_FRAME_BYTES; i < len; i++)
		gather(p, bytes[i]);
}

static bool has_sync_pair(const uint8_t *frame)
{
	const uint64_t even = 0x00ff00ff00ff00ff, one = 0x0001000100010001;

	return (((load64(frame) & even) + one) | ((load64(frame + 8) & even) + one)) & ~even;
}

static void feed_tpiu(struct frame_port *p, const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < len;) {
		size_t clean = 0;

		while (p->synced && !p->filled && p->last_bytes >> 16 != 0xffff &&
		       len - i - clean >= CS_FRAME_BYTES && !has_sync_pair(bytes + i + clean))
			clean += CS_FRAME_BYTES;
		if (clean) {
			take_whole(p, bytes + i, clean / CS_FRAME_BYTES);
			i += clean;
			p->last_bytes = load32(bytes + i - 4);
			continue;
		}
		uint8_t byte = bytes[i++];

		p->last_bytes = p->last_bytes >> 8 | (uint32_t)byte << 24;
		if (p->last_bytes == CS_FRAME_SYNC) {
			p->slips += p->synced && p->filled != 1;
			p->syncs++;
			p->synced = true;
			p->filled = 0;
			p->offset++;
		} else if (p->synced) {
			gather(p, byte);
		} else {
			p->offset++;
		}
	}
}

static void feed_dstream(struct frame_port *p, const uint8_t *bytes, size_t len)
{
	const unsigned trace = DSTREAM_BLOCK - DSTREAM_OWN;

	while (len) {
		bool own = p->in_block >= trace;
		size_t n = MIN(len, (own ? DSTREAM_BLOCK : trace) - p->in_block);

		if (own)
			p->offset += n;
		else
			feed_tpiu(p, bytes, n);
		p->in_block = (p->in_block + (unsigned)n) % DSTREAM_BLOCK;
		bytes += n;
		len -= n;
	}
}

void frame_port_feed(struct frame_port *p, const uint8_t *bytes, size_t len)
{
	if (p->framing == FRAMING_DSTREAM)
		feed_dstream(p, bytes, len);
	else if (p->framing == FRAMING_TPIU)
		feed_tpiu(p, bytes, len);
	else
		feed_frames(p, bytes, len);
}
