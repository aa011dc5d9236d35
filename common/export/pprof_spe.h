/* SPE for pprof: a sample for each instruction of each thread. SPE has no stacks. */
#ifndef EXPORT_PPROF_SPE_H
#define EXPORT_PPROF_SPE_H
#include "base/buf.h"
#include "table/table.h"

struct programs;

/* The file's bytes are appended to `out`. */
struct pprof_spe *pprof_spe_new(struct programs *programs, struct buf *out);
/* Give it every table. It counts the `spe` rows. */
void pprof_spe_add(struct pprof_spe *s, struct table *t);
/* Writes the file, and frees `s`. Returns whether there was any sample. */
bool pprof_spe_close(struct pprof_spe *s);
#endif
