/* Turns a query's measures into its stat rows. */
#include "query.h"

#include "tool/messages.h"

#include <math.h>

enum { EMPTY_BUCKETS_MAX = 100 };

static const char full_bar[] = "########################################";

static void add_keys(struct result *r, struct query *q)
{
	struct value keys[QUERY_COLUMNS_MAX];

	*r = result_of(key_groups_count(&q->groups), q->keys.len);
	for (size_t i = 0; i < q->keys.len; i++) {
		enum hint hint = q->key_hints[i] == HINT_LEVEL ? HINT_DEC : q->key_hints[i];

		result_show(r, q->keys.at[i]->name, result_column(r, NULL, hint));
	}
	for (uint32_t group = 0; group < r->rows; group++) {
		key_groups_get(&q->groups, group, keys, q->keys.len);
		for (size_t i = 0; i < q->keys.len; i++)
			r->columns.at[i].values[group] = keys[i];
	}
}

/* The lower edge of the bucket after this one. */
static struct value next_edge(const struct query *q, struct value edge)
{
	if (q->bucket.kind == VALUE_ABSENT) {
		if (!expr_is_number(edge) || !expr_is_true(edge))
			return expr_arithmetic('+', edge, value_uint(1));
		return expr_arithmetic(expr_to_float(edge) < 0 ? '/' : '*', edge, value_uint(2));
	}
	/* Aiming for the middle keeps a float's rounding from naming the same bucket. */
	struct value step =
		q->bucket.kind == VALUE_FLOAT ? value_float(1.5 * q->bucket.f) : q->bucket;

	return expr_bucket(expr_arithmetic('+', edge, step), q->bucket);
}

/* Adds the empty buckets between two groups of a histogram, unless there are too many to read. */
static void fill_between(struct query *q, uint32_t low, uint32_t high)
{
	struct value keys[QUERY_COLUMNS_MAX], limit[QUERY_COLUMNS_MAX], edges[EMPTY_BUCKETS_MAX];
	size_t last = q->keys.len - 1, count = 0;

	key_groups_get(&q->groups, low, keys, q->keys.len);
	key_groups_get(&q->groups, high, limit, q->keys.len);
	for (size_t i = 0; i < last; i++)
		if (!value_same(keys[i], limit[i]))
			return;
	while (expr_compare(keys[last] = next_edge(q, keys[last]), limit[last]) == -1) {
		if (count == EMPTY_BUCKETS_MAX)
			return;
		edges[count++] = keys[last];
	}
	while (count) {
		keys[last] = edges[--count];
		query_group(q, keys);
	}
}

static void add_histogram_keys(struct result *r, struct query *q)
{
	add_keys(r, q);
	const uint32_t *order = result_order(r, NULL, 0);

	for (uint32_t i = 1; i < r->rows; i++)
		fill_between(q, order[i - 1], order[i]);
	result_free(r);
	add_keys(r, q);

	struct result_column from = *result_find(r, q->keys.at[q->keys.len - 1]->name);
	struct result_column below = result_column(r, NULL, from.hint);

	for (uint32_t group = 0; group < r->rows; group++)
		below.values[group] = next_edge(q, from.values[group]);
	result_show(r, "below", below);
}

/* The first item at or below which lie `rank` out of RANK_ALL of the rows. */
static const struct value_count *percentile(const struct value_count *item,
					    const struct value_count *end, uint64_t rank)
{
	wide_uint rows = 0;

	for (const struct value_count *i = item; i < end; i++)
		rows += i->count;
	for (wide_uint seen = item->count; seen * RANK_ALL < rows * rank; seen += item->count)
		item++;
	return item;
}

/* One value of the commonest combination. */
static struct value mode(const struct value_count *item, const struct value_count *end,
			 struct aggregate a, struct arena *arena)
{
	for (const struct value_count *i = item; i < end; i++)
		item = i->count > item->count ? i : item;
	struct value_items all =
		value_unnest(value_counts_value(&a.measure->value_counts, item), arena);

	return a.item < all.count ? all.at[a.item] : value_absent();
}

static void read_value_counts(struct result *r, struct aggregate a, struct value *values)
{
	struct value_counts *counts = &a.measure->value_counts;

	value_counts_sort(counts);
	const struct value_count *items = counts->map.slots;

	for (uint32_t group = 0; a.kind == AGGREGATE_DISTINCT && group < r->rows; group++)
		values[group] = value_uint(0);
	for (size_t start = 0, end = 0; start < counts->map.used; start = end) {
		while (end < counts->map.used && items[end].group == items[start].group)
			end++;
		struct value *v = &values[items[start].group];

		if (a.kind == AGGREGATE_DISTINCT)
			*v = value_uint(end - start);
		else if (a.kind == AGGREGATE_MODE)
			*v = mode(items + start, items + end, a, &r->arena);
		else
			*v = value_counts_value(counts,
						percentile(items + start, items + end, a.rank));
	}
}

static struct result_column read_measure(struct result *r, struct aggregate a, const char *name)
{
	const struct measure *m = a.measure;
	bool keeps_hint = a.kind == AGGREGATE_EXTREME || a.kind == AGGREGATE_PERCENTILE ||
			  a.kind == AGGREGATE_MODE ||
			  (a.kind == AGGREGATE_SUM && m->hint == HINT_TIME);
	struct result_column column = result_column(r, name, keeps_hint ? m->hint : HINT_DEC);
	bool too_large = false;

	column.is_amount = a.kind == AGGREGATE_COUNT || a.kind == AGGREGATE_SUM ||
			   a.kind == AGGREGATE_DISTINCT;
	if (m->kind == MEASURE_VALUES) {
		read_value_counts(r, a, column.values);
		return column;
	}
	for (uint32_t group = 0; group < r->rows; group++) {
		struct value *v = &column.values[group];

		if (m->kind == MEASURE_COUNT) {
			*v = value_uint(m->counts.at[group]);
		} else if (a.kind == AGGREGATE_EXTREME) {
			*v = m->extremes.at[group];
		} else if (a.kind == AGGREGATE_MEAN) {
			const struct sum *s = &m->sums.at[group];

			if (s->count)
				*v = value_float(expr_to_float(sum_total(s)) / (double)s->count);
		} else {
			*v = sum_total(&m->sums.at[group]);
			too_large |= v->kind == VALUE_FLOAT && !m->sums.at[group].floats;
		}
	}
	if (too_large)
		tool_warn("%s does not fit in 64 bits, and is given as the nearest float", name);
	return column;
}

static void make_shares(struct value *to, const struct value *of, uint32_t rows)
{
	struct sum all = { 0 };

	for (uint32_t row = 0; row < rows; row++)
		if (expr_is_number(of[row]))
			sum_add(&all, of[row], 1);
	struct value total = sum_total(&all);

	for (uint32_t row = 0; row < rows; row++)
		to[row] = expr_arithmetic('/', expr_arithmetic('*', of[row], value_float(100)),
					  total);
	free(all.floats);
}

static double height_of(struct value v)
{
	return expr_is_number(v) && isfinite(expr_to_float(v)) ? fmax(expr_to_float(v), 0) : 0;
}

static void make_bars(struct value *to, const struct value *of, uint32_t rows)
{
	double most = 0;

	for (uint32_t row = 0; row < rows; row++)
		most = fmax(most, height_of(of[row]));
	for (uint32_t row = 0; row < rows; row++) {
		double height = height_of(of[row]);
		double marks =
			height > 0 ? fmax(round(height / most * (double)strlen(full_bar)), 1) : 0;

		to[row] = value_text(full_bar, (size_t)marks);
	}
}

/* Adds a hidden column for each aggregate in the expression that has none yet. */
static void add_aggregates(struct result *r, struct query *q, struct expr *e)
{
	if (result_find(r, e->text))
		return;
	VEC_EACH(input, &e->inputs) {
		if (result_find(r, input->name))
			continue;
		struct aggregate a = query_aggregate(q, input);

		if (!a.measure)
			add_aggregates(r, q, input->argument);
		struct result_column column = a.measure ? read_measure(r, a, input->name)
							: result_evaluate(r, input->argument);

		if (a.kind >= AGGREGATE_SHARE) {
			const struct value *of = column.values;

			column = result_column(r, input->name, HINT_DEC);
			column.is_amount = true;
			(a.kind == AGGREGATE_SHARE ? make_shares : make_bars)(column.values, of,
									      r->rows);
		}
		VEC_PUSH(&r->columns, column);
	}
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

/* --compare must know a level from an amount. A hint tells it where the column's name does not. */
static void show_aggregate(struct result *r, struct expr *e)
{
	struct result_column column = result_evaluate(r, e);
	bool name_tells = streq(e->name, e->text) && expr_is_name(e) && e->inputs.at[0].aggregate;

	if (column.hint <= HINT_LEVEL)
		column.hint = column.is_amount || name_tells ? HINT_DEC : HINT_LEVEL;
	result_show(r, e->name, column);
}

void finalize_write(struct query *q, struct writer *out)
{
	struct result r;

	(q->options[QUERY_HISTOGRAM] ? add_histogram_keys : add_keys)(&r, q);
	VEC_EACH(e, &q->aggregates) {
		add_aggregates(&r, q, *e);
		show_aggregate(&r, *e);
	}
	VEC_EACH(e, &q->having)
		add_aggregates(&r, q, *e);
	VEC_EACH(e, &q->order)
		add_aggregates(&r, q, *e);
	move_per_keys(&r, q->per_keys);
	result_write(&r, q,
		     q->options[QUERY_HISTOGRAM] ? NULL
						 : result_find(&r, q->aggregates.at[0]->name),
		     out);
	result_free(&r);
}
