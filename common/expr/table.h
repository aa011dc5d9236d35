/*
 * Expressions over a table, worked out as seldom as its layout allows: once for each value of a
 * dictionary, for each entry or run, and only at worst for each row. All memory is the table's.
 */
#ifndef EXPR_TABLE_H
#define EXPR_TABLE_H
#include "expr/expr.h"
#include "table/row_groups.h"

/* An expression's value in each row group. Some of `values` may belong to none. */
struct expr_column {
	uint32_t count; /* of `values` */
	const struct value *values;
	const uint32_t *pick; /* row group k has values[pick[k]]; if NULL, values[k] */
	enum hint hint;
};

static inline struct value expr_column_get(const struct expr_column *c, uint32_t k)
{
	return c->values[c->pick ? c->pick[k] : k];
}

/* Row groups whose rows agree on all these expressions. */
struct row_groups expr_row_groups(struct table *t, struct expr *const *exprs, size_t count);
/* The row groups must have been made for this expression. */
struct expr_column expr_column(struct expr *e, struct table *t, const struct row_groups *groups);
/* The same where each row is a row group of its own. */
struct expr_column expr_column_of_rows(struct expr *e, struct table *t);
/* For each row, 1 if the expression is true and else 0. */
uint8_t *expr_test_rows(struct expr *e, struct table *t);

/* The field, if the expression is just the name of one that the table has. */
struct field *expr_field(const struct expr *e, struct table *t);
/* The code in each row group of a field whose codes are at most 4 bytes wide. */
const uint32_t *expr_field_codes(struct table *t, const struct row_groups *groups, struct field *f);
#endif
