/* Chooses the first or last matches, and the rows around them. */
#ifndef FILTER_WINDOW_H
#define FILTER_WINDOW_H
#include "backlog.h"

#include "expr/table.h"

#define WINDOW_ALL UINT64_MAX

/* All zeros, and then the first three lines. */
struct window {
	uint64_t before, after, first, last;
	struct expr_list per; /* rows that agree on these form a lane, which is counted alone */
	struct table *scratch;

	struct expr_groups groups;
	VEC(struct lane) lanes;
	struct row_list chosen; /* of the table in hand, to be written now */
};

/* `matches` has a flag for each row. */
int window_table(struct window *w, struct table *t, const uint8_t *matches, struct writer *out,
		 struct error *err);
/* Whether no later row can be chosen. */
bool window_is_done(const struct window *w);
/* The rows that follow are no neighbours of those so far. */
void window_break(struct window *w);
/* Writes the last matches. */
int window_finish(struct window *w, struct writer *out, struct error *err);
void window_free(struct window *w);
#endif
