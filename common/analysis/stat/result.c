/* Finished columns, and the choice and order of the rows that are written. */
#include "analysis/stat/query.h"

#include "expr/doubts.h"

enum { ROWS_AT_ONCE = 16384 };

struct result_column result_column(struct result *r, const char *name, enum hint hint)
{
	return (struct result_column){
		.name = name,
		.values = arena_zero(&r->arena, r->rows * sizeof(struct value)),
		.hint = hint,
	};
}

void result_show(struct result *r, const char *name, struct result_column column)
{
	column.name = name;
	column.shown = true;
	VEC_PUSH(&r->columns, column);
}

struct result_column *result_find(struct result *r, const char *name)
{
	for (size_t i = r->columns.len; i--;)
		if (streq(r->columns.at[i].name, name))
			return &r->columns.at[i];
	return NULL;
}

struct result_column result_evaluate(struct result *r, struct expr *e)
{
	const struct value *sources[EXPR_INPUTS_MAX];
	struct value inputs[EXPR_INPUTS_MAX];
	enum hint hints[EXPR_INPUTS_MAX];
	const struct result_column *whole = result_find(r, e->text);
	size_t count = e->inputs.len;

	if (whole)
		return *whole;
	for (size_t i = 0; i < count; i++) {
		const struct result_column *source = result_find(r, e->inputs.at[i].name);

		sources[i] = source->values;
		hints[i] = source->hint;
		expr_doubts_see(e, i, source->values, r->rows, source->hint);
		inputs[i] = source->is_amount ? value_uint(0) : value_absent();
	}
	struct result_column column = result_column(r, e->text, expr_hint(e, hints));
	struct value of_no_rows = expr_eval(e, inputs);

	column.is_amount = expr_is_number(of_no_rows) && !expr_is_true(of_no_rows);
	for (uint32_t row = 0; row < r->rows; row++) {
		for (size_t i = 0; i < count; i++)
			inputs[i] = sources[i][row];
		column.values[row] = expr_eval(e, inputs);
	}
	return column;
}

/* `columns` ends with one that has no values. */
static int compare_rows(const void *left, const void *right, void *columns)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = 0;

	for (const struct result_column *by = columns; by->values && !order; by++)
		order = expr_order_key(by->values[a], by->values[b], by->descending);
	return order;
}

uint32_t *result_order(struct result *r, const struct result_column *by, size_t count)
{
	struct result_column *all = arena_zero(&r->arena, (count + r->key_count + 1) * sizeof(*by));
	uint32_t *rows = ARENA_ARRAY(&r->arena, uint32_t, r->rows);

	for (size_t i = 0; i < count + r->key_count; i++)
		all[i] = i < count ? by[i] : r->columns.at[i - count];
	for (uint32_t row = 0; row < r->rows; row++)
		rows[row] = row;
	qsort_r(rows, r->rows, sizeof(*rows), compare_rows, all);
	return rows;
}

static void write_rows(struct result *r, const uint32_t *rows, uint32_t count, struct table *t,
		       struct writer *out)
{
	table_reset(t, "stat", count);
	VEC_EACH(column, &r->columns) {
		if (!column->shown)
			continue;
		struct value *values = ARENA_ARRAY(&t->arena, struct value, count);

		for (uint32_t i = 0; i < count; i++)
			values[i] = column->values[rows[i]];
		table_add_values(t, column->name, PLACE_ROW, values)->hint = column->hint;
	}
	table_keep_field_order(t);
	writer_table(out, t);
}

/* A table of no rows, which still tells of its columns. An absent field would not be written. */
static void write_header(struct result *r, struct table *t, struct writer *out)
{
	table_reset(t, "stat", 0);
	VEC_EACH(column, &r->columns)
		if (column->shown)
			table_set(t, column->name, value_bool(true));
	writer_table(out, t);
}

/* They come last, and only if they have a value, so that they never move another column. */
static void move_per_keys(struct result *r, size_t count)
{
	for (size_t i = 0; i < count && i < r->columns.len; i++) {
		uint32_t row = 0;

		while (row < r->rows && r->columns.at[i].values[row].kind == VALUE_ABSENT)
			row++;
		r->columns.at[i].shown = false;
		if (row < r->rows)
			result_show(r, r->columns.at[i].name, r->columns.at[i]);
	}
}

static void settle_doubts(struct query *q, const struct expr_list *list)
{
	VEC_EACH(e, list)
		q->is_doubted = q->is_doubted || expr_doubts_settle(*e, &q->doubt);
}

/* The rows that --having keeps, in order. */
static uint32_t *choose_rows(struct result *r, struct query *q,
			     const struct result_column *default_order, uint32_t *count)
{
	size_t keys = q->order.len;
	struct result_column *by = ARENA_ARRAY(&r->arena, struct result_column, keys + 1);

	for (size_t i = 0; i < keys; i++) {
		by[i] = result_evaluate(r, q->order.at[i]);
		by[i].descending = q->order.at[i]->descending;
	}
	if (!keys && default_order) {
		by[keys] = *default_order;
		by[keys++].descending = true;
	}
	const struct value *wanted =
		q->having.len ? result_evaluate(r, q->having.at[0]).values : NULL;

	settle_doubts(q, &q->aggregates);
	settle_doubts(q, &q->having);
	settle_doubts(q, &q->order);
	uint32_t *rows = result_order(r, by, keys), kept = 0;

	for (uint32_t i = 0; i < r->rows; i++)
		if (!wanted || expr_is_true(wanted[rows[i]]))
			rows[kept++] = rows[i];
	*count = kept;
	return rows;
}

void result_keep_best(struct result *to, struct result *from, struct query *q,
		      const struct result_column *default_order)
{
	uint32_t count;
	const uint32_t *rows = choose_rows(from, q, default_order, &count);
	bool is_full;

	count = count > q->top ? (uint32_t)q->top + 1 : count;
	to->key_count = from->key_count;
	if ((is_full = to->rows + count > to->room))
		to->room = 2 * (to->rows + count);
	for (size_t i = 0; i < from->columns.len; i++) {
		struct result_column column = from->columns.at[i];
		const struct value *values = column.values;

		if (i == to->columns.len)
			VEC_PUSH(&to->columns, (struct result_column){ 0 });
		column.values = to->columns.at[i].values;
		if (is_full || !column.values) {
			column.values = ARENA_ARRAY(&to->arena, struct value, to->room + 1);
			for (uint32_t row = 0; row < to->rows; row++)
				column.values[row] = to->columns.at[i].values[row];
		}
		for (uint32_t k = 0; k < count; k++)
			column.values[to->rows + k] = value_copy(values[rows[k]], &to->arena);
		to->columns.at[i] = column;
	}
	to->rows += count;
}

void result_write(struct result *r, struct query *q, const struct result_column *default_order,
		  struct writer *out)
{
	uint32_t kept;
	const uint32_t *rows = choose_rows(r, q, default_order, &kept);

	if (q->is_doubted)
		return;
	struct table *t = table_new();

	move_per_keys(r, q->per_keys);
	if (kept > q->top) {
		kept = (uint32_t)q->top;
		/* --compare must not take a group that is cut off for one of no rows. */
		VEC_EACH(column, &r->columns)
			if (column->is_amount && column->hint == HINT_DEC)
				column->hint = HINT_LEVEL;
	}
	if (!kept)
		write_header(r, t, out);
	for (uint32_t done = 0; done < kept; done += ROWS_AT_ONCE)
		write_rows(r, rows + done, MIN(kept - done, (uint32_t)ROWS_AT_ONCE), t, out);
	table_free(t);
}

void result_free(struct result *r)
{
	VEC_FREE(&r->columns);
	arena_free(&r->arena);
}
