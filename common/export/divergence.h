/* Where two runs part, for people and as a row. */
#ifndef EXPORT_DIVERGENCE_H
#define EXPORT_DIVERGENCE_H
#include "analysis/diverge/diverge.h"
#include "format/terminal.h"
#include "stream/writer.h"

/* `folder` is searched first for sources, and may be NULL. */
void divergence_add_text(struct buf *out, const struct divergence *d, const char *folder,
			 const struct terminal *terminal);
void divergence_add_summary(struct buf *out, const struct diverge_totals *totals);
/* A table of no rows, which names the columns. */
void divergence_write_header(struct writer *out);
void divergence_write_row(struct writer *out, const struct divergence *d);
#endif
