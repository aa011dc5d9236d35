#include "table/builder.h"

enum { BATCH_BYTES = 4 << 20 };

struct cell {
	const char *name;
	struct value value;
	enum hint hint;
	int column; /* once matched: its place in `columns`, or -1 for a new one */
};

struct gathered {
	const char *name;
	enum hint hint;
	VEC(struct value) values; /* may be short: the rest are absent */
};

struct builder {
	void (*emit)(void *arg, struct table *t);
	void *arg;
	struct table *table;

	/* The row in hand stays apart until it is known to fit with the others. */
	const char *row_type;
	VEC(struct cell) cells;
	struct arena row_bytes;

	const char *type;
	uint32_t rows;
	struct gathered columns[TABLE_FIELDS_MAX];
	int column_count;
	struct arena bytes;
};

struct builder *builder_new(void (*emit)(void *arg, struct table *t), void *arg)
{
	struct builder *b = xcalloc(1, sizeof(*b));

	b->emit = emit;
	b->arg = arg;
	b->table = table_new();
	return b;
}

void builder_free(struct builder *b)
{
	for (size_t i = 0; i < COUNT_OF(b->columns); i++)
		VEC_FREE(&b->columns[i].values);
	VEC_FREE(&b->cells);
	arena_free(&b->row_bytes);
	arena_free(&b->bytes);
	table_free(b->table);
	free(b);
}

static void pad(struct gathered *column, uint32_t rows)
{
	while (column->values.len < rows)
		VEC_PUSH(&column->values, value_absent());
}

static void emit_gathered(struct builder *b)
{
	if (!b->rows)
		return;
	table_reset(b->table, b->type, b->rows);
	for (struct gathered *c = b->columns; c < b->columns + b->column_count; c++) {
		pad(c, b->rows);
		table_add_values(b->table, c->name, PLACE_ROW, c->values.at)->hint = c->hint;
		c->values.len = 0;
	}
	b->rows = 0;
	b->column_count = 0;
	b->emit(b->arg, b->table);
	arena_reset(&b->bytes);
}

/* Rows mostly set their fields in one order, so the search starts at `likely`. */
static int find_column(const struct builder *b, const char *name, int likely)
{
	for (int tried = 0; tried < b->column_count; tried++, likely++) {
		if (likely >= b->column_count)
			likely = 0;
		if (streq(b->columns[likely].name, name))
			return likely;
	}
	return -1;
}

/* Matches the cells to columns, and says whether the row can join those gathered. */
static bool row_fits(struct builder *b)
{
	int likely = 0, fields = 1 + b->column_count;
	bool fits = !b->rows || streq(b->type, b->row_type);

	VEC_EACH(cell, &b->cells) {
		cell->column = find_column(b, cell->name, likely);
		likely = cell->column + 1;
		if (cell->column < 0)
			fields++;
		else if (b->columns[cell->column].hint != cell->hint)
			fits = false;
	}
	return fits && fields <= TABLE_FIELDS_MAX;
}

static bool row_is_deep(const struct builder *b)
{
	VEC_EACH(cell, &b->cells)
		if (!column_can_hold(cell->value))
			return true;
	return false;
}

static void emit_row_alone(struct builder *b)
{
	table_reset(b->table, b->row_type, 1);
	VEC_EACH(cell, &b->cells)
		table_set(b->table, cell->name, cell->value)->hint = cell->hint;
	b->emit(b->arg, b->table);
}

static void gather_row(struct builder *b)
{
	if (!b->rows)
		b->type = arena_copy(&b->bytes, b->row_type, strlen(b->row_type));
	VEC_EACH(cell, &b->cells) {
		struct gathered *c =
			&b->columns[cell->column < 0 ? b->column_count++ : cell->column];

		if (cell->column < 0) {
			c->name = arena_copy(&b->bytes, cell->name, strlen(cell->name));
			c->hint = cell->hint;
		}
		pad(c, b->rows);
		c->values.len = b->rows;
		bool repeats = b->rows && value_same(c->values.at[b->rows - 1], cell->value);

		VEC_PUSH(&c->values,
			 repeats ? c->values.at[b->rows - 1] : value_copy(cell->value, &b->bytes));
	}
	b->rows++;
	size_t held =
		b->bytes.total + (size_t)b->rows * (size_t)b->column_count * sizeof(struct value);

	if (b->rows == TABLE_ROWS_MAX || held > BATCH_BYTES)
		emit_gathered(b);
}

static void finish_row(struct builder *b)
{
	if (!b->row_type)
		return;
	bool deep = row_is_deep(b), fits = !deep && row_fits(b);

	if (!fits)
		emit_gathered(b);
	if (fits || (!deep && row_fits(b)))
		gather_row(b);
	else
		emit_row_alone(b);
	b->row_type = NULL;
	b->cells.len = 0;
	arena_reset(&b->row_bytes);
}

void builder_row(struct builder *b, const char *type)
{
	finish_row(b);
	b->row_type = arena_copy(&b->row_bytes, type, strlen(type));
}

void builder_set(struct builder *b, const char *name, struct value v, enum hint hint)
{
	if (v.kind != VALUE_ABSENT)
		VEC_PUSH(&b->cells, (struct cell){ arena_copy(&b->row_bytes, name, strlen(name)),
						   value_copy(v, &b->row_bytes), hint, -1 });
}

void builder_flush(struct builder *b)
{
	finish_row(b);
	emit_gathered(b);
}
