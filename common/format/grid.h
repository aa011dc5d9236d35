/* Rows as an aligned table under a heading. Private to stream/render. */
#ifndef FORMAT_GRID_H
#define FORMAT_GRID_H
#include "format/render.h"

struct grid;

/* The columns are the options' fields, or else all that the rows have. */
struct grid *grid_new(const struct render_options *options);
void grid_free(struct grid *g);

void grid_add(struct grid *g, struct table *t, struct buf *out);
/* Writes the rows that are held back. Later ones go on under the same heading. */
void grid_flush(struct grid *g, struct buf *out);
/* The same, but later ones start a new table. */
void grid_end(struct grid *g, struct buf *out);
#endif
