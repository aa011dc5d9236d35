/* Keeps tables in a temporary file, to learn all their columns before the first line of CSV. */
#ifndef TRACE_FMT_SPOOL_H
#define TRACE_FMT_SPOOL_H
#include "base/error.h"
#include "format/render.h"

struct spool;

struct spool *spool_new(void);
void spool_free(struct spool *s);

int spool_add(struct spool *s, struct table *t, struct error *err);
/* Renders all the rows, with a column for each field that has a value in any. */
int spool_render(struct spool *s, struct render_options options, struct buf *out,
		 struct error *err);
#endif
