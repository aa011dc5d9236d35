/* Chooses the matches, or the first or last of them, and the rows around them. */
#ifndef TRACE_FILTER_WINDOW_H
#define TRACE_FILTER_WINDOW_H
#include "expr/expr.h"
#include "stream/writer.h"

#define WINDOW_ALL UINT64_MAX

struct window_options {
	uint64_t before, after; /* rows around each match */
	uint64_t first, last;	/* matches, or WINDOW_ALL */
	struct expr_list per;	/* each key group of these is counted apart */
	/* These two need `last`. */
	bool each_run; /* so is each run of consecutive rows of one key group */
	bool keep_end; /* the rows before the end are kept, like those before a match */
};

struct window;

/* The expressions must last. */
struct window *window_new(const struct window_options *options);

/* Writes the chosen rows, or holds them back. `matches` has a flag for each row. */
int window_table(struct window *w, struct table *t, const uint8_t *matches, struct writer *out,
		 struct error *err);
/* Whether no later row can be chosen. */
bool window_is_done(const struct window *w);
/* The rows that follow are not neighbours of those so far. */
void window_break(struct window *w);
/* Writes the last matches, and starts afresh. */
int window_finish(struct window *w, struct writer *out, struct error *err);
#endif
