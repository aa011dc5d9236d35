/* Holds all tables back, to learn their columns, for a format such as CSV that needs those first.
 */
#ifndef TRACE_FMT_HELD_ROWS_H
#define TRACE_FMT_HELD_ROWS_H
#include "format/render.h"

struct held_rows;

struct held_rows *held_rows_new(void);

int held_rows_add(struct held_rows *h, struct table *t, struct error *err);
/* Renders all the rows, with a column for each field that has a value in any. */
int held_rows_render(struct held_rows *h, struct render_options options, struct buf *out,
		     struct error *err);
#endif
