/* --uniq: a match that has the same keys as the match before it is no match. */
#ifndef TRACE_FILTER_REPEATS_H
#define TRACE_FILTER_REPEATS_H
#include "expr/key_groups.h"

/* Set `keys`, and zero the rest. */
struct repeats {
	struct expr_list keys;
	struct key_groups groups;
	uint32_t previous; /* the key group of the latest match plus 1, or 0 */
};

/* Clears the flags of the rows that repeat. */
void repeats_drop(struct repeats *r, struct table *t, uint8_t *matches);
/* The next match repeats nothing. */
void repeats_break(struct repeats *r);
#endif
