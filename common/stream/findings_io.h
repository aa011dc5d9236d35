/* Findings as `finding` records. */
#ifndef STREAM_FINDINGS_IO_H
#define STREAM_FINDINGS_IO_H
#include "base/finding.h"
#include "stream/writer.h"

/* Adds the rows of a `finding` table to the set, marked as passed on. */
void findings_read(struct findings *set, struct table *t);

/* Writes a record for each finding that was not passed on, worst first. */
void findings_write(struct writer *w, struct findings *set);
#endif
