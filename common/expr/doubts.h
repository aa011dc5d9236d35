/*
 * Comparisons that seem unable to match: with a name that the field never holds, or a text where it
 * holds numbers. Only the rows can tell, since a user's own may put anything in any field. So a
 * doubt falls with the first value that speaks against it, and is an error if it outlasts the
 * input.
 */
#ifndef EXPR_DOUBTS_H
#define EXPR_DOUBTS_H
#include "expr/expr.h"

void expr_doubts_see_table(struct expr *e, struct table *t);
/* The same for values of one input. */
void expr_doubts_see(struct expr *e, size_t input, const struct value *values, size_t count,
		     enum hint hint);
/* Fails with the first doubt that stands. */
int expr_doubts_settle(const struct expr *e, struct expr_error *err);
#endif
