/* Turns a query's measures into its stat rows. */
#include "analysis/stat/query.h"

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

/* How many places one user wrote and another used. The items are sorted by place, and then user. */
static uint64_t clashes(const struct value_count *item, const struct value_count *end)
{
	uint64_t count = 0;

	for (const struct value_count *first; (first = item) < end;) {
		bool is_written = false;

		for (; item < end && !((item->code ^ first->code) >> EXPR_ACCESS_PLACE); item++)
			is_written |= item->code & 1;
		count += is_written && (item[-1].code ^ first->code) >> 1;
	}
	return count;
}

static void read_value_counts(struct result *r, struct aggregate a, struct value *values)
{
	struct value_counts *counts = &a.measure->value_counts;

	value_counts_sort(counts);
	const struct value_count *items = counts->map.slots;

	for (uint32_t group = 0;
	     (a.kind == AGGREGATE_DISTINCT || a.kind == AGGREGATE_CLASHES) && group < r->rows;
	     group++)
		values[group] = value_uint(0);
	for (size_t start = 0, end = 0; start < counts->map.used; start = end) {
		while (end < counts->map.used && items[end].group == items[start].group)
			end++;
		struct value *v = &values[items[start].group];

		if (a.kind == AGGREGATE_DISTINCT)
			*v = value_uint(end - start);
		else if (a.kind == AGGREGATE_CLASHES)
			*v = value_uint(clashes(items + start, items + end));
		else if (a.kind == AGGREGATE_MODE)
			*v = mode(items + start, items + end, a, &r->arena);
		else
			*v = value_counts_value(counts,
						percentile(items + start, items + end, a.rank));
	}
}

static struct result_column read_measure(struct query *q, struct result *r, struct aggregate a,
					 const char *name)
{
	const struct measure *m = a.measure;
	bool keeps_hint = a.kind == AGGREGATE_EXTREME || a.kind == AGGREGATE_PERCENTILE ||
			  a.kind == AGGREGATE_MODE ||
			  (a.kind == AGGREGATE_SUM && m->hint == HINT_TIME);
	struct result_column column = result_column(r, name, keeps_hint ? m->hint : HINT_DEC);
	bool too_large = false;

	column.is_amount = a.kind == AGGREGATE_COUNT || a.kind == AGGREGATE_SUM ||
			   a.kind == AGGREGATE_DISTINCT || a.kind == AGGREGATE_CLASHES;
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
		keyset_add(&q->rounded, name, strlen(name), NULL);
	return column;
}

static double height_of(struct value v)
{
	return expr_is_number(v) && isfinite(expr_to_float(v)) ? fmax(expr_to_float(v), 0) : 0;
}

void finalize_next_pass(struct query *q)
{
	VEC_EACH(t, &q->totals) {
		free(t->sum.floats);
		*t = (struct column_total){ t->name, t->next_sum, .most = t->next_most };
	}
}

static const struct column_total *total_of(struct query *q, const char *name,
					   const struct value *of, uint32_t rows)
{
	size_t i = 0;

	while (i < q->totals.len && !streq(q->totals.at[i].name, name))
		i++;
	if (i == q->totals.len)
		VEC_PUSH(&q->totals, (struct column_total){ .name = name });
	struct column_total *t = &q->totals.at[i];

	for (uint32_t row = 0; row < rows; row++) {
		if (expr_is_number(of[row]))
			sum_add(&t->next_sum, of[row], 1);
		t->next_most = fmax(t->next_most, height_of(of[row]));
	}
	if (!q->overflow) {
		t->sum = t->next_sum;
		t->most = t->next_most;
	}
	return t;
}

static struct value against_total(struct aggregate a, struct value v, struct value sum, double most)
{
	double height = height_of(v);

	if (a.kind == AGGREGATE_ALL)
		return sum;
	if (a.kind == AGGREGATE_SHARE)
		return expr_arithmetic('/', expr_arithmetic('*', v, value_float(100)), sum);
	if (height <= 0 || height > most)
		return value_text(full_bar, 0);
	return value_text(full_bar,
			  (size_t)fmax(round(height / most * (double)strlen(full_bar)), 1));
}

static unsigned passes_for(const struct expr *e)
{
	unsigned most = 1;

	VEC_EACH(input, &e->inputs) {
		const char *function = input->aggregate ? input->aggregate : input->name;

		if (streq(function, "share") || streq(function, "bar") || streq(function, "all"))
			most = MAX(most, 1 + (input->argument ? passes_for(input->argument) : 1));
	}
	return most;
}

/* A column may use an earlier one, so their passes add up. */
unsigned finalize_passes(const struct query *q)
{
	const struct expr_list *lists[] = { &q->aggregates, &q->having, &q->order };
	unsigned passes = 1;

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		VEC_EACH(e, lists[i])
			passes += passes_for(*e) - 1;
	return passes;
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
		struct result_column column = a.measure ? read_measure(q, r, a, input->name)
							: result_evaluate(r, input->argument);

		if (a.kind >= AGGREGATE_SHARE) {
			const struct value *of = column.values;
			const struct column_total *total = total_of(q, input->name, of, r->rows);
			struct value sum = sum_total(&total->sum);

			column = result_column(r, input->name, HINT_DEC);
			column.is_amount = a.kind != AGGREGATE_ALL;
			for (uint32_t row = 0; row < r->rows; row++)
				column.values[row] = against_total(a, of[row], sum, total->most);
		}
		VEC_PUSH(&r->columns, column);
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

struct result finalize(struct query *q)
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
	return r;
}

const struct result_column *finalize_default_order(struct result *r, const struct query *q)
{
	return q->options[QUERY_HISTOGRAM] ? NULL : result_find(r, q->aggregates.at[0]->name);
}
