/* Turns the ranges of a flow table into `insn` rows. Other rows stay as they are, in place. */
#ifndef ANALYSIS_INSN_ROWS_H
#define ANALYSIS_INSN_ROWS_H
#include "stream/writer.h"

struct programs;

/* Fails if there is no disassembler. */
struct insn_rows *insn_rows_new(struct programs *programs, struct writer *out, struct error *err);
void insn_rows_free(struct insn_rows *x);

/* Fails at a range that makes no sense, after writing the rows before it. */
int insn_rows_write(struct insn_rows *x, struct table *flow, struct error *err);
#endif
