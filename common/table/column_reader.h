/*
 * Reads a field as plain numbers, for many classes at a time. Where a table has tens of thousands
 * of entries, that is several times faster than class_get for each.
 */
#ifndef TABLE_COLUMN_READER_H
#define TABLE_COLUMN_READER_H
#include "table/row_groups.h"

enum { SCALARS_AT_ONCE = 128 };

/* The number that stands for a value, which is not absent. It may be one that no row has. */
typedef uint64_t scalar_meaning(void *arg, struct value v);

struct scalars {
	uint64_t at[SCALARS_AT_ONCE]; /* UNKNOWN for an absent value */

	struct table *table;
	struct field *field;
	scalar_meaning *meaning;
	void *arg;
	const uint64_t *of_code; /* the meanings of its dictionary and of nil */
};

/*
 * With no `meaning`, unsigned integers and booleans stand for themselves, and the rest is UNKNOWN.
 */
struct scalars_wish {
	const char *name;
	scalar_meaning *meaning;
};

/* Opens one of `all` for each wish, and returns the classes of rows that agree on them all. */
struct classes scalars_open(struct scalars *all, struct table *t, const struct scalars_wish *wishes,
			    size_t count, void *arg);
/* Fills `at` for 1 to SCALARS_AT_ONCE of those classes. */
void scalars_read(struct scalars *s, const struct classes *classes, uint32_t first, uint32_t count);

/* A meaning for text: its number in the keyset `strings`, to which it is added. */
uint64_t scalar_of_text(void *strings, struct value v);
#endif
