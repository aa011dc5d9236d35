/* One `chunk` record as a decoder takes it: a whole chunk, or one part of a long one. */
#ifndef CS_CHUNK_PART_H
#define CS_CHUNK_PART_H
#include "base/cursor.h"
#include "cs/packet.h"
#include "cs/unit.h"

struct table;

struct chunk_part {
	struct cs_unit unit;
	uint64_t fragment; /* or UNKNOWN */
	int32_t cpu, id;
	int32_t tid;			      /* of a per-thread buffer */
	uint64_t time;			      /* after all of the trace, or UNKNOWN */
	bool first, last;		      /* of its chunk */
	bool paused;			      /* the next part may be long in coming */
	const char *lost_before, *lost_after; /* the finding's code, if the sink lost trace there */

	uint8_t *data; /* with CS_PACKET_MAX bytes of room before it, for the carry */
	size_t len;
	uint64_t offset;      /* in the capture, or UNKNOWN */
	struct cursor layout; /* of the frames, as in frames/deformat.h; empty if there are none */
};

/* The start of a packet that the end of one part cut short, on its way to the next part. */
struct chunk_carry {
	uint8_t len;
	uint8_t bytes[CS_PACKET_MAX];
};

/* Copies the row's bytes into the arena. `first` is left for the caller. */
struct chunk_part chunk_part_from_row(struct table *t, uint32_t row, struct arena *arena);

/* Gives the part a copy of these bytes. */
void chunk_part_set_data(struct chunk_part *p, const void *bytes, size_t len, struct arena *arena);

static inline const uint8_t *chunk_part_end(const struct chunk_part *p)
{
	return p->data + p->len;
}

/* Puts the carried bytes before the part's, empties `carry`, and returns where they all start. */
const uint8_t *chunk_part_prepend(const struct chunk_part *p, struct chunk_carry *carry);
/* Keeps the bytes from `from` to the end of the part, which are at most CS_PACKET_MAX. */
void chunk_part_carry(const struct chunk_part *p, const uint8_t *from, struct chunk_carry *carry);

/* How far the last search went in the layout, so that the next can go on. Zeros is the start. */
struct chunk_part_locator {
	size_t layout_done;
	size_t data_done;
	uint64_t capture_done;
};

/* The capture offset of a byte of the part, or in framed trace that of its frame. */
uint64_t chunk_part_offset(const struct chunk_part *p, struct chunk_part_locator *locator,
			   const uint8_t *byte);
#endif
