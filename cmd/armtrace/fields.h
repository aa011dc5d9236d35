/* Which fields a recipe's expressions read, so that the stages before them need make no others. */
#ifndef ARMTRACE_FIELDS_H
#define ARMTRACE_FIELDS_H
#include "pipeline.h"

#define LINE_FIELDS "file", "line", "inlined", "inlined_at"
#define SYMBOL_FIELDS "sym", "sym_off", "data_sym", "data_sym_off"
#define THREAD_FIELDS "cpu", "id", "pid", "tid", "comm", "el"

/* Adds those of a list of expressions, or of NULL. A stage will tell of one that does not parse. */
void fields_add(struct words *fields, const char *expressions);
bool fields_have_any(const struct words *fields, const char *const *list);
bool fields_are_among(const struct words *fields, const char *const *list);
/* Joined by commas. */
const char *fields_text(const struct words *fields);
#endif
