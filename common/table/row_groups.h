/*
 * A row group is a set of a table's rows that surely agree on some fields, so that work which
 * depends on those fields alone is done once for it. Row groups come from the table's layout, not
 * from its values: two of them may still be equal, and at worst each row is its own. None is empty.
 * (The groups of --by and --per go by values, across tables. They are in expr/key_groups.h.)
 * All memory is the table's arena.
 */
#ifndef TABLE_ROW_GROUPS_H
#define TABLE_ROW_GROUPS_H
#include "table/table.h"

struct row_groups {
	enum field_place place; /* the finest of the fields; for PLACE_ROW, group k is row k */
	uint32_t count;
	const uint32_t *weight; /* rows in each row group; NULL for PLACE_ROW */
	const uint32_t *entry;	/* of each row group, if a field is in PLACE_ENTRY */
	const uint32_t *row;	/* the first of each row group, for PLACE_RUN */
	const uint16_t *of_row; /* see row_groups_of_rows */
};

/* NULL fields are allowed. For PLACE_ENTRY, row groups are in the order of entries, not of rows. */
struct row_groups table_row_groups(struct table *t, struct field *const *fields, size_t count);
/*
 * The same, but if the entries alone decide, each is a row group whether rows use it or not, and
 * `weight` is NULL. That saves a pass over the rows.
 */
struct row_groups table_entry_groups(struct table *t, struct field *const *fields, size_t count);

/* The row group of each row. */
const uint16_t *row_groups_of_rows(struct table *t, struct row_groups *groups);

static inline uint32_t row_group_weight(const struct row_groups *groups, uint32_t k)
{
	return groups->weight ? groups->weight[k] : 1;
}

/* The value in row group k of one of the fields that the row groups were made for. */
static inline struct value row_group_get(struct table *t, const struct row_groups *groups,
					 struct field *f, uint32_t k)
{
	if (f && f->place == PLACE_ENTRY && groups->entry)
		return column_get(&f->column, groups->entry[k]);
	return field_get(t, f, groups->row ? groups->row[k] : k);
}
#endif
