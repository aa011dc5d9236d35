/* A listing of functions, for people and as rows. */
#ifndef EXPORT_ANNOTATION_H
#define EXPORT_ANNOTATION_H
#include "analysis/listing.h"
#include "export/text_output.h"
#include "format/terminal.h"
#include "stream/writer.h"

/* `folder` is searched first for sources, and may be NULL. */
void annotation_write_text(struct text_output *out, const struct listing_result *r,
			   const char *folder, const struct terminal *terminal);
void annotation_write_rows(struct writer *out, const struct listing_result *r);
#endif
