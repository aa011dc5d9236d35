/*
 * Expressions over a table, worked out as seldom as its layout allows: once for each value of a
 * dictionary, for each entry or run, and only at worst for each row. All memory is the table's.
 */
#ifndef EXPR_TABLE_H
#define EXPR_TABLE_H
#include "base/hash.h"
#include "expr/expr.h"
#include "table/row_groups.h"

/* An expression's value in each class. Some of `values` may belong to none. */
struct expr_column {
	uint32_t count; /* of `values` */
	const struct value *values;
	const uint32_t *pick; /* class k has values[pick[k]]; if NULL, values[k] */
	enum hint hint;
};

static inline struct value expr_column_get(const struct expr_column *c, uint32_t k)
{
	return c->values[c->pick ? c->pick[k] : k];
}

/* Classes whose rows agree on all these expressions. */
struct row_groups expr_classes(struct table *t, struct expr *const *exprs, size_t count);
/* Classes in which class k is row k. */
struct row_groups expr_row_classes(const struct table *t);
/* The classes must have been made for this expression, or be rows. */
struct expr_column expr_column(struct expr *e, struct table *t, const struct row_groups *c);
/* For each row, 1 if the expression is true and else 0. */
uint8_t *expr_test_rows(struct expr *e, struct table *t);

/* The field, if the expression is just the name of one that the table has. */
struct field *expr_field(const struct expr *e, struct table *t);
/* The code in each class of a field whose codes are at most 4 bytes wide. */
const uint32_t *expr_field_codes(struct table *t, const struct row_groups *c, struct field *f);

/* Numbers the distinct lists of values that keys take. All zeros is empty. */
struct expr_groups {
	struct keyset set;
	struct buf packed;
};

uint32_t expr_groups_add(struct expr_groups *g, const struct value *keys, size_t count);
/* The bytes of the values last as long as the groups. */
void expr_groups_keys(const struct expr_groups *g, uint32_t group, struct value *keys,
		      size_t count);
void expr_groups_free(struct expr_groups *g);

/* A table's classes, gathered into parts that agree on the keys. Two parts may be of one group. */
struct expr_parts {
	uint32_t count;
	const uint32_t *of_class;
	const uint32_t *rows;  /* in each part; a part with none has no group */
	const uint32_t *group; /* of each part */
};

enum { EXPR_BLOCK = 64 };

/*
 * Whether a whole block of classes from k on is of one part. Most are where a key seldom changes,
 * and their sum can then be made in vector registers.
 */
static inline bool expr_block_is_one_part(const uint32_t *of_class, size_t k, size_t groups)
{
	uint32_t differences = 0;

	if (groups - k < EXPR_BLOCK)
		return false;
	for (size_t i = 0; i < EXPR_BLOCK; i++)
		differences |= of_class[k + i] ^ of_class[k];
	return !differences;
}

/* If `hints` is given, the hint of each key that had a value is merged into it. */
struct expr_parts expr_parts(struct expr_groups *g, const struct expr_list *keys, struct table *t,
			     const struct row_groups *c, enum hint *hints);
#endif
