/* Keeps the rows that the trace has contradicted out of a tool's result, and counts them. */
#ifndef TOOL_SUSPECT_ROWS_H
#define TOOL_SUSPECT_ROWS_H
#include "base/finding.h"
#include "table/table.h"

/* All zeros is empty. */
struct suspect_rows {
	uint64_t count; /* since the last report */
	struct table *rest;
};

/* These return the other rows: `t` itself, or a table that lasts until the next call, or NULL. */
struct table *suspect_rows_drop(struct suspect_rows *s, struct table *t);
/* Takes the counts of partial results out of a `finding` table. */
struct table *suspect_rows_merge(struct suspect_rows *s, struct table *t);

/* The finding of a `partial` result is not printed, as the stage that merges prints the total. */
void suspect_rows_report(struct suspect_rows *s, bool partial, struct findings *findings);
void suspect_rows_free(struct suspect_rows *s);
#endif
