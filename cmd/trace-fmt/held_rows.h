/* Holds all tables back, to learn their columns, for a format like CSV that needs them first. */
#ifndef TRACE_FMT_HELD_ROWS_H
#define TRACE_FMT_HELD_ROWS_H
#include "format/render.h"

struct held_rows;

struct held_rows *held_rows_new(void);

int held_rows_add(struct held_rows *h, struct table *t, struct error *err);
/* Renders all the rows, with a column for each field that has a value in any. */
int held_rows_render(struct held_rows *h, struct render_options options, struct buf *out,
		     struct error *err);

/* Takes note of the columns of a table of no rows. */
void held_rows_expect(struct held_rows *h, const struct table *t);
/* If no row came, gives the header the columns that were expected, or those of `type`, or NULL. */
void held_rows_ensure_header(struct held_rows *h, const char *type);
#endif
