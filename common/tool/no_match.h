/* Explains why no row matched an expression: by the values that the rows had for its fields. */
#ifndef TOOL_NO_MATCH_H
#define TOOL_NO_MATCH_H
#include "expr/expr.h"

struct no_match;

/* It lasts until the exit, and so must the expression. */
struct no_match *no_match_new(const struct expr *e);

/* Give it each table with its matches. Once there is one, this costs nothing. */
void no_match_see(struct no_match *n, struct table *t, const uint8_t *matches);
/* Fails if there were rows, and none matched, or none had the `time` that it reads. */
int no_match_status(const struct no_match *n, struct error *err);
#endif
