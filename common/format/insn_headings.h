/* Headings among `insn` lines, for thread, function and source line. Private to stream/render. */
#ifndef FORMAT_INSN_HEADINGS_H
#define FORMAT_INSN_HEADINGS_H
#include "format/line.h"

/* What the latest headings say, as msgpack. All zeros is before the first. */
struct headings {
	struct buf function, source;
};

/* Writes all rows of a finished line, each after the headings that differ from the last. */
void headings_write(struct headings *listing, struct line *l, struct buf *out);
/* Other rows came between, so the next instruction gets all its headings. */
void headings_interrupt(struct headings *listing);
void headings_free(struct headings *listing);
#endif
