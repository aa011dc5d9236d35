/*
 * Reads a field as plain numbers, for many row groups at a time. Where a table has tens of
 * thousands of entries, that is several times faster than row_group_get for each.
 */
#ifndef TABLE_COLUMN_READER_H
#define TABLE_COLUMN_READER_H
#include "table/row_groups.h"

enum { COLUMN_READER_BATCH = 128 };

/* The number that stands for a value, which is not absent. No row need have that value. */
typedef uint64_t column_convert(void *arg, struct value v);

struct column_reader {
	uint64_t at[COLUMN_READER_BATCH]; /* UNKNOWN for an absent value */

	struct table *table;
	struct field *field;
	column_convert *convert;
	void *arg;
	const uint64_t *of_code; /* the number for each code of a dictionary, or NULL */
};

/* With no `convert`, an unsigned integer or a boolean is itself, and all else is UNKNOWN. */
struct column_request {
	const char *name;
	column_convert *convert;
};

/* Opens one of `all` for each request, and returns the row groups for all those fields. */
struct row_groups column_reader_open(struct column_reader *all, struct table *t,
				     const struct column_request *requests, size_t count,
				     void *arg);
/* Opens one, for a caller that finds the row groups itself. Returns its field, or NULL. */
struct field *column_reader_open_one(struct column_reader *reader, struct table *t,
				     const struct column_request *request, void *arg);
/* Fills `at` for 1 to COLUMN_READER_BATCH of those row groups. */
void column_reader_read(struct column_reader *reader, const struct row_groups *groups,
			uint32_t first, uint32_t count);

/* A column_convert for text: its number in the keyset `strings`, to which it is added. */
uint64_t column_convert_text(void *strings, struct value v);
#endif
