#include "table/builder.h"

/* When a table is full. Those of borrowed rows are smaller, as a merge holds many at once. */
enum { COPIED_BYTES_MAX = 4 << 20, BORROWED_BYTES_MAX = 1 << 20, BORROWED_ROWS_MAX = 4096 };

struct source_field {
	const char *name;
	enum hint hint;
	struct value value; /* of every row, if there is no `column` */
	const struct column *column;
	const uint16_t *slots;	  /* of each row; NULL if row k has slot k */
	struct output_column *to; /* where its values go; see match_fields */
};

struct builder_source {
	const char *type;
	VEC(struct source_field) fields;
	bool too_deep;	  /* for a column, so each row must be a plain record */
	uint64_t matched; /* the number of the table that the fields' `to` are for */
};

struct output_column {
	const char *name;
	enum hint hint;
	VEC(struct value) values; /* may be short: the rest are absent */
};

struct builder {
	void (*emit)(void *arg, struct table *t);
	void *arg;
	struct table *table;

	/* The row of builder_row stays apart until it is complete, and known to fit. */
	struct builder_source row;
	struct arena row_bytes;

	/* The table that is being gathered. */
	uint64_t number; /* from 1 */
	const char *type;
	uint32_t rows;
	size_t column_count, borrowed_bytes;
	struct output_column columns[TABLE_FIELDS_MAX];
	struct arena bytes;
};

struct builder *builder_new(void (*emit)(void *arg, struct table *t), void *arg)
{
	struct builder *b = xcalloc(1, sizeof(*b));

	b->emit = emit;
	b->arg = arg;
	b->table = table_new();
	b->number = 1;
	return b;
}

void builder_free(struct builder *b)
{
	for (size_t i = 0; i < COUNT_OF(b->columns); i++)
		VEC_FREE(&b->columns[i].values);
	VEC_FREE(&b->row.fields);
	arena_free(&b->row_bytes);
	arena_free(&b->bytes);
	table_free(b->table);
	free(b);
}

static void pad(struct output_column *column, uint32_t rows)
{
	while (column->values.len < rows)
		VEC_PUSH(&column->values, value_absent());
}

static void emit_table(struct builder *b)
{
	if (!b->rows)
		return;
	table_reset(b->table, b->type, b->rows);
	for (struct output_column *c = b->columns; c < b->columns + b->column_count; c++) {
		pad(c, b->rows);
		struct field *f = table_add_values(b->table, c->name, PLACE_ROW, c->values.at);

		f->hint = c->hint ? c->hint : f->hint;
		c->values.len = 0;
	}
	table_keep_field_order(b->table);
	b->column_count = b->borrowed_bytes = b->rows = 0;
	b->number++;
	b->emit(b->arg, b->table);
	arena_reset(&b->bytes);
}

/* Rows mostly have their fields in one order, so the search starts after the `previous` one. */
static struct output_column *find_column(struct builder *b, const char *name,
					 struct output_column *previous)
{
	size_t at = previous ? (size_t)(previous + 1 - b->columns) : 0;

	for (size_t tried = 0; tried < b->column_count; tried++, at++) {
		if (at == b->column_count)
			at = 0;
		if (streq(b->columns[at].name, name))
			return &b->columns[at];
	}
	return NULL;
}

/* Gives each field of the source a column. If its rows cannot join the table, starts another. */
static void match_fields(struct builder *b, struct builder_source *s)
{
	bool fits = b->rows && !s->too_deep && streq(b->type, s->type);
	struct output_column *previous = NULL;
	size_t added = 0;

	VEC_EACH(f, &s->fields) {
		previous = f->to = fits ? find_column(b, f->name, previous) : NULL;
		added += !f->to;
		fits &= !f->to || f->to->hint == f->hint;
	}
	/* A column that came late would stand last, wherever its rows have it. */
	if (fits && added)
		fits = b->column_count + added < TABLE_FIELDS_MAX && !schema_keeps_order(s->type);
	if (!fits) {
		emit_table(b);
		b->type = arena_copy(&b->bytes, s->type, strlen(s->type));
	}
	s->matched = b->number;
	if (fits && !added)
		return;
	VEC_EACH(f, &s->fields) {
		if (fits && f->to)
			continue;
		f->to = &b->columns[b->column_count++];
		f->to->name = arena_copy(&b->bytes, f->name, strlen(f->name));
		f->to->hint = f->hint;
	}
}

static void finish_row(struct builder *b)
{
	struct builder_source *row = &b->row;

	if (!row->type)
		return;
	match_fields(b, row);
	VEC_EACH(f, &row->fields) {
		pad(f->to, b->rows);
		f->to->values.len = b->rows; /* in case the row has this name twice */
		bool repeats = b->rows && value_same(f->to->values.at[b->rows - 1], f->value);

		VEC_PUSH(&f->to->values,
			 repeats ? f->to->values.at[b->rows - 1] : value_copy(f->value, &b->bytes));
	}
	size_t held = b->bytes.total + ++b->rows * b->column_count * sizeof(struct value);

	if (b->rows == TABLE_ROWS_MAX || held > COPIED_BYTES_MAX || row->too_deep ||
	    b->column_count == TABLE_FIELDS_MAX)
		emit_table(b);
	row->type = NULL;
	row->fields.len = 0;
	row->too_deep = false;
	arena_reset(&b->row_bytes);
}

void builder_flush(struct builder *b)
{
	finish_row(b);
	emit_table(b);
}

void builder_row(struct builder *b, const char *type)
{
	finish_row(b);
	b->row.type = arena_copy(&b->row_bytes, type, strlen(type));
}

void builder_set(struct builder *b, const char *name, struct value v, enum hint hint)
{
	/* Where the order of columns counts, an empty one keeps its place. */
	if (v.kind == VALUE_ABSENT && !schema_keeps_order(b->row.type))
		return;
	/* With `type`, that is one field too many already, and writing the row will fail. */
	if (b->row.fields.len == TABLE_FIELDS_MAX)
		return;
	b->row.too_deep |= !column_can_hold(v);
	VEC_PUSH(&b->row.fields,
		 (struct source_field){ arena_copy(&b->row_bytes, name, strlen(name)), hint,
					.value = value_copy(v, &b->row_bytes) });
}

static const void *keep(struct arena *copies, const void *bytes, size_t len)
{
	return copies ? arena_copy(copies, bytes, len) : bytes;
}

static const struct column *keep_column(struct arena *copies, const struct column *from)
{
	struct column c = *from;

	if (!copies)
		return from;
	c.data = keep(copies, c.data, (size_t)c.count * c.width);
	if (c.dict)
		c.dict = value_copy_all(c.dict, c.dict_len, copies, copies);
	return keep(copies, &c, sizeof(c));
}

struct builder_source *builder_source_new(struct table *t, struct arena *copies)
{
	struct arena *arena = copies ? copies : &t->arena;
	struct builder_source *s = arena_zero(arena, sizeof(*s));
	size_t slot_bytes = t->rows * sizeof(uint16_t);
	const uint16_t *index = t->entries ? keep(copies, table_index(t), slot_bytes) : NULL;

	s->type = keep(copies, t->type, strlen(t->type));
	s->fields.at = ARENA_ARRAY(arena, struct source_field, t->field_count - 1);
	for (struct field *f = t->fields + 1; f < t->fields + t->field_count; f++) {
		struct source_field lent = { keep(copies, f->name, strlen(f->name)),
					     .hint = field_hint(f) };

		if (f->place == PLACE_RECORD)
			lent.value = value_copy(column_get(&f->column, 0), arena);
		else
			lent.column = keep_column(copies, &f->column);
		if (f->place == PLACE_ENTRY)
			lent.slots = index;
		else if (f->place == PLACE_RUN)
			lent.slots = keep(copies, field_slots(t, f), slot_bytes);
		s->too_deep |= column_is_too_deep(&f->column);
		s->fields.at[s->fields.len++] = lent;
	}
	return s;
}

void builder_borrow_row(struct builder *b, struct builder_source *s, uint32_t row)
{
	if (s->matched != b->number)
		match_fields(b, s);
	size_t rows = b->rows, bytes = b->borrowed_bytes;

	for (const struct source_field *f = s->fields.at, *end = f + s->fields.len; f < end; f++) {
		struct output_column *to = f->to;
		struct value v = f->column ? column_get(f->column, f->slots ? f->slots[row] : row)
					   : f->value;

		if (UNLIKELY(to->values.len != rows))
			pad(to, (uint32_t)rows);
		VEC_PUSH(&to->values, v);
		bytes += v.len;
	}
	b->borrowed_bytes = bytes;
	if (++b->rows == BORROWED_ROWS_MAX || bytes > BORROWED_BYTES_MAX || s->too_deep)
		emit_table(b);
}
