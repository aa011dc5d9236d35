/* How the formats that are for people write durations, threads and places. */
#ifndef EXPORT_WORDS_H
#define EXPORT_WORDS_H
#include "analysis/calls/backtrace.h"
#include "base/buf.h"
#include "format/fit.h"
#include "image/symbols/program.h"

/* Three digits and a unit, such as "12.3 us" or "4.10M insns", right-aligned in `width`. */
void words_add_duration(struct buf *out, uint64_t duration, enum call_clock clock, int width);
/* Text from a capture. */
void words_add_name(struct buf *out, const char *name);
/* The same for a function, in a line that fit_end_line is to end. */
void words_add_function(const struct terminal *terminal, struct buf *out, const char *name);
/* Such as "sort 1234", or else "cpu 2". */
void words_add_thread(struct buf *out, const struct call_thread *t);
/* As the field `line` has it. Adds nothing if the line is not known. */
void words_add_line(struct buf *out, struct program_frame frame);
/* The names, outermost first, as a folded stack has them. */
void words_add_folded(struct buf *out, const backtrace *stack);
#endif
