/*
 * Takes the formatter's 16-byte frames apart, into the bytes of each trace ID (CoreSight
 * Architecture Specification, "Trace Formatter").
 *
 * An even byte with bit 0 set is a new ID. Any other even byte is data, whose true bit 0 is in
 * byte 15. For an ID, that bit says that the next byte still belongs to the ID before.
 */
#ifndef CS_FRAMES_DEFORMAT_H
#define CS_FRAMES_DEFORMAT_H
#include "cs/frames/framing.h"

enum { DEFORMAT_IDS = 128, DEFORMAT_PART_MAX = 256 << 10 };

/* A chunk is one ID's bytes between two barriers. This is a part of one, lent for the call. */
struct deformat_part {
	unsigned id;
	const uint8_t *data;
	size_t len;
	/*
	 * LEB128 numbers that lead from `offset` to each frame: below 16, a frame here holds that
	 * many of the bytes; otherwise step over 16 bytes less than the number.
	 */
	uint64_t offset;
	const uint8_t *layout;
	size_t layout_len;
	bool wrapped; /* the first part of a chunk that follows a barrier */
	bool more;
};

struct deformatter;

/* `plain` rules out vector instructions, so that a test can compare. */
struct deformatter *deformat_new(void (*emit)(void *arg, const struct deformat_part *part),
				 void *arg, bool plain);
void deformat_free(struct deformatter *d);

/* Starts a fragment, whose first byte is at `offset` in the capture. Not for FRAMING_NONE. */
void deformat_begin(struct deformatter *d, enum framing framing, uint64_t offset);
/* How the bytes are cut up makes no difference to the chunks. */
void deformat_feed(struct deformatter *d, const uint8_t *bytes, size_t len);
/* Emits the bytes that are held back, as parts of chunks that go on. */
void deformat_flush(struct deformatter *d);
/*
 * Ends every chunk. Padding, bytes before the first ID and a last frame that is not whole are
 * dropped. Returns the offset of the fragment's first barrier, or UNKNOWN.
 */
uint64_t deformat_end(struct deformatter *d);

/* How many data bytes have come before a first ID, in all fragments. Blank frames do not count. */
uint64_t deformat_bytes_without_id(const struct deformatter *d);
#endif
