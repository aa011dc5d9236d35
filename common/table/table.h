/*
 * A record in memory: rows of one type. A plain record is a table of one row.
 *
 * A field keeps its values in a column of slots, and its place says how a row finds its slot:
 *
 *	row			0    1    2    3
 *	PLACE_RECORD  cpu	2 ----------------	one slot
 *	index			0    1    0    0	shared by all fields in PLACE_ENTRY
 *	PLACE_ENTRY   start	4096 4200		a slot for each entry
 *	PLACE_RUN     time	9000 -------   9040	a slot for each run, here of 3 rows and 1
 *	PLACE_ROW     cycles	7    3    9    4	a slot for each row
 *
 * Tools are fast because they work once for each slot, or each row group (table/row_groups.h).
 */
#ifndef TABLE_TABLE_H
#define TABLE_TABLE_H
#include "base/error.h"
#include "table/column.h"
#include "table/schema.h"

#define STREAM_VERSION 1

enum {
	STREAM_RECORD_MAX = 16 << 20, /* bytes */
	STREAM_DEPTH_MAX = 16,
	TABLE_FIELDS_MAX = 256,
	TABLE_ROWS_MAX = 65536, /* also entries, codes and the values of a dictionary */
};

enum field_place { PLACE_RECORD, PLACE_ENTRY, PLACE_RUN, PLACE_ROW };

struct field {
	const char *name;
	enum field_place place;
	enum hint hint; /* as the record states it; see field_hint */
	struct column column;
	const uint32_t *runs;	    /* for PLACE_RUN: the rows in each slot, which may be 0 */
	const uint16_t *slot_cache; /* of field_slots */
};

struct table {
	const char *type;
	const struct schema_type *schema; /* of `type` */
	uint32_t rows;
	uint32_t entries;    /* an entry that no row uses is not a row, and must not show */
	struct column index; /* plain codes of width 1 or 2, if there are entries */
	unsigned field_count;
	/* The first is `type`. The last takes any excess, so that writing the table can fail. */
	struct field fields[TABLE_FIELDS_MAX + 1];
	struct arena arena; /* lasts until the next reset, so it is good for scratch too */

	const uint8_t *frame; /* as it was read, until the table is changed */
	size_t frame_len;
	const uint16_t *index_cache;  /* of table_index */
	const uint32_t *weight_cache; /* of table_entry_weights */
};

struct table *table_new(void);
void table_free(struct table *t);
/* Empties the table and its arena. `type` is not copied. */
void table_reset(struct table *t, const char *type, uint32_t rows);
void table_set_type(struct table *t, const char *type);

/* Reading */

/* NULL if the record has no such field. */
struct field *table_field(struct table *t, const char *name);
/* The entry of each row. */
const uint16_t *table_index(struct table *t);
/* How many rows use each entry. */
const uint32_t *table_entry_weights(struct table *t);
/* The slot of each row, for a field in any place. */
const uint16_t *field_slots(struct table *t, struct field *f);

/* A NULL field is absent in every row. */
static inline struct value field_get(struct table *t, struct field *f, uint32_t row)
{
	if (!f)
		return value_absent();
	if (f->place == PLACE_RECORD)
		return column_get(&f->column, 0);
	if (f->place == PLACE_ROW)
		return column_get(&f->column, row);
	return column_get(&f->column, (f->slot_cache ? f->slot_cache : field_slots(t, f))[row]);
}

/* These look the name up each time: for context records, not for hot loops. */
struct value table_get(struct table *t, const char *name, uint32_t row);
/* A number, or UNKNOWN. */
uint64_t table_get_uint(struct table *t, const char *name, uint32_t row);
/* A C string in the table's arena, or NULL. */
const char *table_get_string(struct table *t, const char *name, uint32_t row);

/* How the field prints. Never HINT_NONE. */
enum hint field_hint(const struct field *f);
/*
 * Gives the fields in the order in which to show them: `type`, the documented ones, and then the
 * rest by name. So it does not matter how a record was laid out. SCHEMA_ORDERED types are left as
 * they are.
 */
void table_order_fields(struct table *t, struct field **fields);

/*
 * Changing. Each call replaces any field of that name, and returns the new one, which has the
 * schema's hint. Names and the bytes of values are not copied: they must last until the table is
 * written. A column that is constant moves into the record.
 */

struct field *table_set(struct table *t, const char *name, struct value v);
/* `place` is PLACE_ENTRY or PLACE_ROW, and the column has that many values. */
struct field *table_add(struct table *t, const char *name, enum field_place place,
			struct column column);
struct field *table_add_values(struct table *t, const char *name, enum field_place place,
			       const struct value *values);
/* `runs` has a count for each value of the column, adds up to the rows, and is not copied. */
struct field *table_add_runs(struct table *t, const char *name, struct column column,
			     const uint32_t *runs);
/*
 * Adds a field whose value in each row is `derive` of that of the field `from`, which may be
 * absent. It is called once for each slot, not for each row, and the bytes of its results are
 * copied.
 */
int table_derive(struct table *t, const char *name, const char *from,
		 struct value (*derive)(struct value v, void *arg), void *arg, struct error *err);
/* Gives the table its entries; `index` has one for each row, and is copied. */
void table_set_index(struct table *t, const uint16_t *index, uint32_t entries);
/* Moves the fields after it, so pointers to them go stale. */
void table_remove(struct table *t, const char *name);
/*
 * Call it before writing a table that may be SCHEMA_ORDERED. It gives such a table's fields a value
 * for each row, since a frame would put the constant ones first and leave out the absent.
 */
void table_keep_field_order(struct table *t);

/* Keeps only the first rows: one at least. Unlike table_select, it copies no column. */
void table_truncate(struct table *t, uint32_t rows);
/*
 * Makes `to` hold these rows of `from`, in this order, and only the entries that they use.
 * It borrows names and bytes from `from`.
 */
void table_select(struct table *to, struct table *from, const uint32_t *rows, uint32_t count);
/*
 * The rows for which `selected` has 1, or all if it is NULL. The result is `t` itself, or `spare`
 * after table_select, or NULL if there are none.
 */
struct table *table_chosen(struct table *t, const uint8_t *selected, struct table *spare);
#endif
