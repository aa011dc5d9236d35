/* Turns the ranges of a flow table into `insn` rows. Other rows stay as they are, in place. */
#ifndef ANALYSIS_INSN_ROWS_H
#define ANALYSIS_INSN_ROWS_H
#include "analysis/disasm.h"
#include "stream/writer.h"

enum { RANGE_INSNS_MAX = 1 << 20 };

struct expander;

struct expander *expander_new(struct programs *programs, struct disasm *disasm);
void expander_free(struct expander *x);

/* Fails at a range that cannot be one, after writing the rows before it. */
int expand_table(struct expander *x, struct table *t, struct writer *out, struct error *err);
#endif
