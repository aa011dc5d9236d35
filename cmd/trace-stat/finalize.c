/* Turns a query's measures into its stat rows. */
#include "query.h"
#include "result.h"

#include "tool/messages.h"

#include <math.h>

enum { EMPTY_BUCKETS_MAX = 100 };

static const char full_bar[] = "########################################";

static void add_keys(struct result *r, struct query *q)
{
	struct value keys[QUERY_COLUMNS_MAX];

	*r = (struct result){ .rows = (uint32_t)keyset_count(&q->groups.set),
			      .key_count = q->keys.len };
	for (size_t i = 0; i < q->keys.len; i++)
		result_show(r, q->keys.at[i]->name, result_column(r, NULL, q->key_hints[i]));
	for (uint32_t group = 0; group < r->rows; group++) {
		expr_groups_keys(&q->groups, group, keys, q->keys.len);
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

	expr_groups_keys(&q->groups, low, keys, q->keys.len);
	expr_groups_keys(&q->groups, high, limit, q->keys.len);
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

/* The least value that at least this part of the items' rows do not exceed. */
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

static void read_tally(struct aggregate a, struct value *values, uint32_t groups)
{
	struct value_counts *value_counts = &a.measure->value_counts;

	value_counts_sort(value_counts);
	if (a.kind == AGGREGATE_DISTINCT)
		for (uint32_t group = 0; group < groups; group++)
			values[group] = value_uint(0);
	for (size_t start = 0, end = 0; start < value_counts->used; start = end) {
		const struct value_count *first = &value_counts->items[start];

		while (end < value_counts->used && value_counts->items[end].group == first->group)
			end++;
		values[first->group] =
			a.kind == AGGREGATE_DISTINCT
				? value_uint(end - start)
				: value_counts_value(
					  value_counts,
					  percentile(first, value_counts->items + end, a.rank));
	}
}

static struct result_column read_measure(struct result *r, struct aggregate a, const char *name)
{
	const struct measure *m = a.measure;
	bool keeps_hint = a.kind == AGGREGATE_EXTREME || a.kind == AGGREGATE_PERCENTILE ||
			  (a.kind == AGGREGATE_SUM && m->hint == HINT_TIME);
	struct result_column column = result_column(r, name, keeps_hint ? m->hint : HINT_DEC);
	bool too_large = false;

	if (m->kind == MEASURE_VALUES) {
		read_tally(a, column.values, r->rows);
		return column;
	}
	for (uint32_t group = 0; group < r->rows; group++) {
		struct value *v = &column.values[group];

		if (m->kind == MEASURE_COUNT) {
			*v = value_uint(m->counts.at[group]);
		} else if (a.kind == AGGREGATE_EXTREME) {
			*v = m->extremes.at[group];
		} else if (a.kind == AGGREGATE_MEAN) {
			*v = sum_mean(&m->sums.at[group]);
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
	sum_free(&all);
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

/* Adds a hidden column for each aggregate in the expression. */
static void supply(struct result *r, struct query *q, struct expr *e)
{
	if (result_find(r, e->text))
		return;
	VEC_EACH(input, &e->inputs) {
		if (result_find(r, input->name))
			continue;
		struct aggregate a = query_aggregate(q, input);

		if (!a.measure)
			supply(r, q, input->argument);
		struct result_column column = a.measure ? read_measure(r, a, input->name)
							: result_evaluate(r, input->argument);

		if (a.kind >= AGGREGATE_SHARE) {
			const struct value *of = column.values;

			column = result_column(r, input->name, HINT_DEC);
			(a.kind == AGGREGATE_SHARE ? make_shares : make_bars)(column.values, of,
									      r->rows);
		}
		VEC_PUSH(&r->columns, column);
	}
}

void answer_write(struct query *q, struct writer *out)
{
	struct result_choice choice = { &q->having, &q->order, NULL, q->top };
	struct result r;

	(q->options[QUERY_HISTOGRAM] ? add_histogram_keys : add_keys)(&r, q);
	VEC_EACH(e, &q->aggregates) {
		supply(&r, q, *e);
		result_show(&r, (*e)->name, result_evaluate(&r, *e));
	}
	VEC_EACH(e, &q->having)
		supply(&r, q, *e);
	VEC_EACH(e, &q->order)
		supply(&r, q, *e);
	if (!q->options[QUERY_HISTOGRAM])
		choice.usual_order = result_find(&r, q->aggregates.at[0]->name);
	result_write(&r, &choice, out);
	result_free(&r);
}
