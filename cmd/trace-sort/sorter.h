/*
 * A stable sort in bounded memory. Rows are held until they fill the budget, and then go to a
 * temporary file as a sorted run. In the end the runs and the rows still held are merged.
 */
#ifndef TRACE_SORT_SORTER_H
#define TRACE_SORT_SORTER_H
#include "expr/expr.h"
#include "stream/writer.h"

struct sorter;

/*
 * `keys` must last. `budget` is the bytes of rows to hold in memory. With `carries`, a key that is
 * not an unsigned integer counts as the greatest that earlier rows had, or 0.
 */
struct sorter *sorter_new(const struct expr_list *keys, size_t budget, bool carries);

int sorter_add(struct sorter *s, struct table *t, struct error *err);
/* Writes all rows that were added, even after a failure, and forgets them. */
int sorter_finish(struct sorter *s, struct writer *out, struct error *err);
/* How many rows lack their first key. `rows` gets how many were added. */
uint64_t sorter_keyless_rows(const struct sorter *s, uint64_t *rows);
#endif
