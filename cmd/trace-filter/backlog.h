/* Rows that may yet be wanted, kept in order as frames. */
#ifndef TRACE_FILTER_BACKLOG_H
#define TRACE_FILTER_BACKLOG_H
#include "base/spill.h"
#include "stream/writer.h"

/* Row numbers of one table. Those of matches may carry ROW_IS_MATCH. All zeros is empty. */
struct row_list {
	uint32_t *at;
	size_t len, cap;
};

enum { ROW_IS_MATCH = 1 << 30 };

/* What is worth keeping: this many matches from the end, and this many rows before them. */
struct backlog_need {
	uint64_t matches, rows;
};

/*
 * The frames of all backlogs. Once they take too much memory, the oldest go to a temporary file:
 * those are of key groups that have gone quiet, and are the least likely to be replaced.
 * All zeros is empty.
 */
struct backlog_store {
	struct held_table *oldest, *newest; /* of those in memory */
	size_t bytes;
	struct spill spill;
	struct buf frames; /* scratch */
};

/* All zeros is empty. */
struct backlog {
	VEC(struct held_table *) tables;
	size_t tables_at_trim; /* how many the last trim left */
};

/* Writes these rows of a table, and empties the list. `scratch` is any other table. */
void row_list_write(struct row_list *rows, struct table *t, struct table *scratch,
		    struct writer *out);

/* Drops the rows at the start of the list that are beyond the need. */
void row_list_trim(struct row_list *rows, struct backlog_need need);

/* Adds these rows, empties the list, and now and then drops what is beyond the need. */
int backlog_add(struct backlog *b, struct backlog_store *store, struct backlog_need need,
		struct row_list *rows, struct table *t, struct table *scratch, struct error *err);
/* Drops exactly what is beyond the need. */
void backlog_trim(struct backlog *b, struct backlog_need need);
/* Moves all rows to the end of another backlog. */
void backlog_move(struct backlog *to, struct backlog *from);
/* Writes all rows, and drops them. */
int backlog_write(struct backlog *b, struct writer *out, struct error *err);
#endif
