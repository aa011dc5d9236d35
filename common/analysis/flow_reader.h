/*
 * Reads `flow` rows into plain numbers. Every analysis of flow goes through this.
 *
 * A table has up to 65,536 rows but far fewer distinct ones, so it is read in two parts:
 *
 *   flow_reader	what ran. Rows that agree on the chosen fields form a row group, and these
 *			are read a column at a time, in batches.
 *   flow_spans	where and when it ran. That changes seldom, so it is read once for each span of
 *			consecutive rows.
 *
 * Callers choose fields with a mask, such as FLOW_WANT(START) | FLOW_WANT(END). The other fields
 * read as absent. All memory is the table's arena, so there is nothing to free.
 */
#ifndef ANALYSIS_FLOW_READER_H
#define ANALYSIS_FLOW_READER_H
#include "base/insn.h"
#include "table/column_reader.h"

enum flow_field {
	/* For flow_reader. Each is UNKNOWN where it is absent. */
	FLOW_FIELD_KIND,   /* enum flow_kind */
	FLOW_FIELD_BRANCH, /* enum branch; BRANCH_NONE for a word that is not known */
	FLOW_FIELD_ISA,	   /* enum isa; likewise ISA_NONE */
	FLOW_FIELD_START,
	FLOW_FIELD_END,
	FLOW_FIELD_LAST,
	FLOW_FIELD_OFF,
	FLOW_FIELD_INSNS,
	FLOW_FIELD_TAKEN,
	FLOW_FIELD_INDIRECT,
	FLOW_FIELD_TARGET,
	FLOW_FIELD_TARGET_OFF,
	FLOW_FIELD_DSO, /* these three are numbers in the caller's set of strings */
	FLOW_FIELD_BUILD_ID,
	FLOW_FIELD_IMAGE,
	FLOW_GROUP_FIELDS,
	/* For flow_spans. */
	FLOW_FIELD_CAPTURE = FLOW_GROUP_FIELDS,
	FLOW_FIELD_FRAGMENT,
	FLOW_FIELD_CPU,
	FLOW_FIELD_ID,
	FLOW_FIELD_PID,
	FLOW_FIELD_TID,
	FLOW_FIELD_COMM,
	FLOW_FIELD_EL,
	FLOW_ALL_FIELDS,
};

#define FLOW_WANT(name) (1u << FLOW_FIELD_##name)
#define FLOW_WANT_BINARY (FLOW_WANT(DSO) | FLOW_WANT(BUILD_ID) | FLOW_WANT(IMAGE))

/* The kinds of row that analyses tell apart. Any other reads as UNKNOWN. */
enum flow_kind {
	FLOW_KIND_RANGE,
	FLOW_KIND_Q,
	FLOW_KIND_GAP,
	FLOW_KIND_EXCEPTION,
	FLOW_KIND_TRACE_ON,
	FLOW_KIND_TRANSACTION_FAIL,
	FLOW_KIND_PC_SAMPLE,
	FLOW_KIND_EXCEPTION_EXIT,
	FLOW_KIND_EXCEPTION_RESUME,
};

enum { FLOW_BATCH = COLUMN_READER_BATCH };

struct flow_reader {
	struct table *table;
	struct keyset *strings;
	struct row_groups groups; /* the caller may put finer ones here */
	struct column_reader of[FLOW_GROUP_FIELDS];
};

void flow_reader_open(struct flow_reader *r, struct table *t, unsigned fields,
		      struct keyset *strings);
/* The same with the row groups of table_entry_groups, some of which may be empty. */
void flow_reader_open_entries(struct flow_reader *r, struct table *t, unsigned fields,
			      struct keyset *strings);
/* Reads these of the open fields for 1 to FLOW_BATCH row groups, from `first` on. */
void flow_reader_read(struct flow_reader *r, unsigned fields, uint32_t first, uint32_t count);

/* A field of the k-th row group of the batch that was read last. */
#define FLOW_AT(r, name, k) ((r)->of[FLOW_FIELD_##name].at[k])

/* A text field of the same, or NULL. It lasts as long as the set of strings. */
#define FLOW_STRING(r, name, k) \
	(FLOW_AT(r, name, k) == UNKNOWN \
		 ? NULL \
		 : (const char *)keyset_key((r)->strings, (uint32_t)FLOW_AT(r, name, k)))

/* An open field of any row group, as the table has it. */
static inline struct value flow_reader_value(struct flow_reader *r, enum flow_field field,
					     uint32_t group)
{
	return row_group_get(r->table, &r->groups, r->of[field].field, group);
}

/* For each row, the number of its row group. */
static inline const uint16_t *flow_reader_groups_of_rows(struct flow_reader *r)
{
	return row_groups_of_rows(r->table, &r->groups);
}

/* Fails for the rows of cs-decode --count, which are in no order. */
int flow_refuse_counted(struct table *t, struct error *err);

/* Reads a number that changes now and then. It is quickest for rows that rise. */
struct flow_cursor {
	struct table *table;
	struct field *field;
	uint32_t slot, first; /* if the field is in runs: one, and its first row */
};

static inline struct flow_cursor flow_cursor_of(struct table *t, const char *name)
{
	return (struct flow_cursor){ .table = t, .field = table_field(t, name) };
}

/* Moves to the run that has the row. The field must be in runs. */
static inline void flow_cursor_seek(struct flow_cursor *c, uint32_t row)
{
	const uint32_t *runs = c->field->runs;
	uint32_t slot = c->slot, first = c->first;

	while (row < first)
		first -= runs[--slot];
	while (row - first >= runs[slot])
		first += runs[slot++];
	c->slot = slot;
	c->first = first;
}

/* The number in a row, or UNKNOWN. `*end` gets a later row up to which it surely stays the same. */
static inline uint64_t flow_cursor_at(struct flow_cursor *c, uint32_t row, uint32_t *end)
{
	const struct field *f = c->field;

	if (!f || f->place != PLACE_RUN) {
		*end = !f || f->place == PLACE_RECORD ? c->table->rows : row + 1;
		return value_uint_or(field_get(c->table, c->field, row), UNKNOWN);
	}
	flow_cursor_seek(c, row);
	*end = c->first + f->runs[c->slot];
	return value_uint_or(column_get(&f->column, c->slot), UNKNOWN);
}

/* Where a row ran. It has no padding, so it can be compared and hashed as bytes. */
struct flow_context {
	const char *capture, *comm; /* interned; NULL if absent */
	uint64_t fragment;	    /* UNKNOWN if absent */
	int32_t cpu, id, pid, tid;  /* -1 if absent */
	int64_t el;		    /* likewise */
};

struct flow_spans {
	uint32_t first, end; /* the current span is rows first to end - 1 */

	struct table *table;
	struct flow_cursor of[FLOW_ALL_FIELDS];
	struct row_groups groups;
	uint32_t taken; /* how many of those have been passed */
};

/* There is no current span yet. */
void flow_spans_open(struct flow_spans *s, struct table *t, unsigned fields);
/* Moves to the next span, or returns false. Neighbouring spans may agree too. */
bool flow_spans_next(struct flow_spans *s);
/* The context of the current span. Its texts are interned in `strings`. */
struct flow_context flow_spans_context(struct flow_spans *s, struct keyset *strings);
#endif
