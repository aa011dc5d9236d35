/* One `chunk` record as a decoder takes it: a whole chunk, or a piece of a long one. */
#ifndef CS_CHUNK_PART_H
#define CS_CHUNK_PART_H
#include "base/cursor.h"
#include "cs/unit.h"

/* The longest packet. A piece has this much room before its data, for one that began earlier. */
enum { CHUNK_PART_CARRY_MAX = 128 };

struct chunk_part {
	struct unit unit;
	uint64_t fragment; /* or UNKNOWN */
	int32_t cpu, id;
	int32_t tid;   /* of a per-thread buffer */
	uint64_t time; /* after all of the trace, or UNKNOWN */
	bool first, last;
	const char *lost_before, *lost_after; /* the finding's code, if the sink lost trace there */

	uint8_t *data;
	size_t len;
	uint64_t offset;      /* in the capture, or UNKNOWN */
	struct cursor layout; /* empty for unframed trace */
};

/* The unparsed end of one piece, on its way to the next. */
struct carry {
	uint8_t len;
	uint8_t bytes[CHUNK_PART_CARRY_MAX];
};

/* Copies the row's bytes into the arena. `first` is left for the caller. */
struct chunk_part chunk_part_from_row(struct table *t, uint32_t row, struct arena *arena);

/* Puts the carried bytes before the piece's, empties `carry`, and returns where they all start. */
const uint8_t *chunk_part_prepend(const struct chunk_part *p, struct carry *carry);
/* Keeps the bytes from `from` to the end of the piece, which are at most CHUNK_PART_CARRY_MAX. */
void chunk_part_carry(const struct chunk_part *p, const uint8_t *from, struct carry *carry);

/* Finds bytes in the capture. All zeros starts at the first; going forward is cheap. */
struct chunk_part_locator {
	size_t layout_done;
	size_t data_done;
	uint64_t capture_done;
};

/* The capture offset of a byte of the piece, or in framed trace that of its frame. */
uint64_t chunk_part_offset(const struct chunk_part *p, struct chunk_part_locator *locator,
			   const uint8_t *byte);
#endif
