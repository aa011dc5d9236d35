#include "gather.h"

#include "stream/reorder.h"
#include "table/schema.h"

enum { BLOCK_ROWS = 4096, BLOCK_BYTES = 1 << 20 };

struct gathered {
	const char *name;
	enum hint hint;
	struct value *values; /* absent from `rows` on */
};

struct gather {
	uint64_t block; /* counts from 1 */
	const char *type;
	uint32_t rows;
	size_t bytes;
	bool alone; /* the block has a value that may be too deep to stand in a column */
	unsigned count;
	struct gathered columns[TABLE_FIELDS_MAX - 1];
	struct table *table;
};

struct gather *gather_new(void)
{
	struct gather *g = xcalloc(1, sizeof(*g));

	g->block = 1;
	g->table = table_new();
	return g;
}

void gather_free(struct gather *g)
{
	for (size_t i = 0; i < COUNT_OF(g->columns); i++)
		free(g->columns[i].values);
	table_free(g->table);
	free(g);
}

void gather_flush(struct gather *g, struct writer *out)
{
	if (g->rows) {
		table_reset(g->table, g->type, g->rows);
		for (struct gathered *c = g->columns; c < g->columns + g->count; c++) {
			table_add_values(g->table, c->name, PLACE_ROW, c->values)->hint = c->hint;
			memset(c->values, 0, g->rows * sizeof(*c->values));
		}
		reorder_keep_columns(g->table);
		writer_table(out, g->table);
	}
	g->block++;
	g->bytes = g->rows = g->count = 0;
	g->alone = false;
}

/* Sources mostly have their fields in one order, so the search starts at `likely`. */
static unsigned find_column(const struct gather *g, const char *name, unsigned likely)
{
	for (unsigned tried = 0; tried < g->count; tried++)
		if (streq(g->columns[(likely + tried) % g->count].name, name))
			return (likely + tried) % g->count;
	return g->count;
}

/* Gives each field of the source a column. False if its rows cannot join the block. */
static bool admit(struct gather *g, struct source *s)
{
	unsigned likely = 0;

	if (g->rows && (s->too_deep || !streq(g->type, s->type)))
		return false;
	for (struct source_field *f = s->fields; f < s->fields + s->field_count; f++) {
		f->gathered = find_column(g, f->name, likely);
		likely = f->gathered + 1;
		if (f->gathered == COUNT_OF(g->columns))
			return false;
		/* A column that came late would stand last, wherever its rows have it. */
		if (f->gathered == g->count && g->rows && schema_keeps_order(s->type))
			return false;
		struct gathered *c = &g->columns[f->gathered];

		if (f->gathered == g->count) {
			*c = (struct gathered){ f->name, f->hint,
						c->values
							? c->values
							: xcalloc(BLOCK_ROWS, sizeof(*c->values)) };
			g->count++;
		}
		if (c->hint != f->hint)
			return false;
	}
	g->type = s->type;
	g->alone = s->too_deep;
	s->block = g->block;
	return true;
}

bool gather_row(struct gather *g, struct source *s, uint32_t row, struct writer *out)
{
	bool full = g->rows == BLOCK_ROWS || g->bytes > BLOCK_BYTES || g->alone ||
		    (s->block != g->block && !admit(g, s));

	if (full) {
		gather_flush(g, out);
		admit(g, s);
	}
	for (const struct source_field *f = s->fields; f < s->fields + s->field_count; f++) {
		struct value v = source_get(f, row);

		g->columns[f->gathered].values[g->rows] = v;
		g->bytes += v.len;
	}
	g->rows++;
	return full;
}
