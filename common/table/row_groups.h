/*
 * Sorts a table's rows into classes that surely agree on some fields, so that work which depends
 * on those fields alone is done once for each class. It goes by the layout, not by the values: two
 * classes may still be equal, and at worst each row is its own. Every class has a row.
 * All memory is the table's arena.
 */
#ifndef TABLE_ROW_GROUPS_H
#define TABLE_ROW_GROUPS_H
#include "table/table.h"

struct row_groups {
	enum place place; /* the finest that matters: PLACE_ROW means that class k is row k */
	uint32_t count;
	const uint32_t *weight; /* rows in each class; NULL for PLACE_ROW */
	const uint32_t *entry;	/* of each class, if a field is in PLACE_ENTRY */
	const uint32_t *row;	/* the first of each class, for PLACE_RUN */
	const uint16_t *of_row; /* see row_groups_of_rows */
};

/* NULL fields are allowed. For PLACE_ENTRY, classes are in the order of entries, not of rows. */
struct row_groups table_row_groups(struct table *t, struct field *const *fields, size_t count);

/* The class of each row. */
const uint16_t *row_groups_of_rows(struct table *t, struct row_groups *c);

static inline uint32_t group_weight(const struct row_groups *c, uint32_t k)
{
	return c->weight ? c->weight[k] : 1;
}

/* The value in class k of one of the fields that the classes were made for. */
static inline struct value group_get(struct table *t, const struct row_groups *c, struct field *f,
				     uint32_t k)
{
	if (f && f->place == PLACE_ENTRY && c->entry)
		return column_get(&f->column, c->entry[k]);
	return field_get(t, f, c->row ? c->row[k] : k);
}
#endif
