/*
 * Writes lines from their segments, a block of lines at a time. Each segment first names its text
 * in all those lines, in a loop of its own kind. One loop then copies all texts in order.
 */
#ifndef FORMAT_SEGMENT_INTERNAL_H
#define FORMAT_SEGMENT_INTERNAL_H
#include "format/line_internal.h"

enum {
	SEGMENT_BLOCK_LINES = 128,
	SEGMENT_POOL_MAX = 32 << 20, /* past this, a table goes row by row */
};

/* Neighbouring parts that are written in one step. Its texts are in the line's pool. */
struct line_segment {
	enum {
		BY_SLOT,    /* texts[slots[row]] */
		BY_CODE,    /* texts[the row's code in `column`], or `absent` */
		BY_DECIMAL, /* `before`, the row's number in `column` and `after`, or `absent` */
		BY_HEX,
		BY_ROW, /* `part` is formatted anew */
		FIXED,	/* `before` */
	} kind;
	const uint16_t *slots;
	const struct text_ref *texts;
	size_t text_count;
	struct column column;
	struct text_ref before, after, absent;
	const struct line_part *part;
};

/* No text of the segment is longer, unless it is BY_ROW. */
size_t segment_longest(const struct line_segment *s);

struct segment_block {
	const struct line_segment *segments;
	size_t segment_count;
	size_t longest;			      /* the sum of segment_longest */
	const struct line_headings *headings; /* or NULL */
	/* The lines are those of these rows or entries, which rise. */
	const uint32_t *slots;
	size_t count;
};

/*
 * Appends the first lines of the block to `out`, and returns how many: fewer if they are long, and
 * none if the first is too long for the pool. `lengths` gets that of each, unless it is NULL.
 */
size_t segments_write(struct line *l, const struct segment_block *block, struct buf *out,
		      uint32_t *lengths);

/* The plain way. */
void line_format_part(struct line *l, const struct line_part *p, uint32_t row, struct buf *out);
#endif
