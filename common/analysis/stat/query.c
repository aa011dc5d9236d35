#include "analysis/stat/query.h"

#include "base/text.h"

const char *const query_option_names[QUERY_OPTIONS] = { "type",	     "by",     "per", "weight",
							"histogram", "bucket", "agg", "having",
							"sort",	     "top" };

/* Makes any complaint that follows be about this option. */
static void blame(struct expr_error *c, const struct query *q, enum query_option option)
{
	c->option = query_option_names[option];
	c->source = q->options[option];
}

static int parse(struct query *q, enum query_option option, struct expr_list *list,
		 enum expr_syntax syntax, struct expr_error *c)
{
	blame(c, q, option);
	return c->source ? expr_parse(list, c->source, syntax, c) : 0;
}

static int parse_bucket(struct query *q, struct expr_error *c)
{
	struct expr_list width = { 0 };
	int result = parse(q, QUERY_BUCKET, &width, EXPR_ONE, c);

	if (!result && width.len) {
		if (!width.at[0]->inputs.len)
			q->bucket = expr_eval(width.at[0], NULL);
		if (expr_compare(q->bucket, value_uint(0)) != 1)
			result = expr_complain(c, 0, "a bucket's width is a number above 0");
	}
	expr_list_free(&width);
	return result;
}

/* Adds a key that keeps the expression's name, but is the lower edge of its bucket. */
static int parse_histogram(struct query *q, struct expr_error *c)
{
	struct expr_list given = { 0 };
	int result = parse(q, QUERY_HISTOGRAM, &given, EXPR_COLUMNS, c);

	if (!result && given.len > 1)
		result = expr_complain(c, given.at[1]->at,
				       "give one expression, and the rest to --by");
	if (!result && given.len) {
		const struct expr *e = given.at[0];
		const char *width = q->options[QUERY_BUCKET];
		char *edge = width ? xasprintf("bucket(%s, %s)", e->text, width)
				   : xasprintf("pow2(%s)", e->text);

		result = expr_parse(&q->keys, edge, EXPR_ONE, c);
		c->source = q->options[QUERY_HISTOGRAM];
		if (!result) {
			struct expr *key = q->keys.at[q->keys.len - 1];

			key->name = arena_copy(&key->arena, e->name, strlen(e->name));
		}
		free(edge);
	}
	expr_list_free(&given);
	return result;
}

/* Adds the keys of --per that --by does not have. */
static int parse_per(struct query *q, struct expr_error *c)
{
	struct expr_list all = { 0 };

	if (parse(q, QUERY_PER, &all, EXPR_COLUMNS, c)) {
		expr_list_free(&all);
		return -1;
	}
	struct expr_list keys = { 0 }, repeated = { 0 };

	VEC_EACH(per, &all) {
		struct expr_list *to = &keys;

		VEC_EACH(key, &q->keys)
			to = streq((*key)->text, (*per)->text) ? &repeated : to;
		VEC_PUSH(to, *per);
	}
	q->per_keys = keys.len;
	VEC_EACH(key, &q->keys)
		VEC_PUSH(&keys, *key);
	expr_list_free(&repeated);
	VEC_FREE(&all);
	VEC_FREE(&q->keys);
	q->keys = keys;
	return 0;
}

int query_init(struct query *q, const char *const *options, struct expr_error *c)
{
	*q = (struct query){ .top = UINT64_MAX };
	memcpy(q->options, options, sizeof(q->options));
	if (parse(q, QUERY_BY, &q->keys, EXPR_COLUMNS, c) || parse_per(q, c) ||
	    parse(q, QUERY_WEIGHT, &q->weight, EXPR_ONE, c) || parse_bucket(q, c) ||
	    parse_histogram(q, c) || parse(q, QUERY_AGG, &q->aggregates, EXPR_COLUMNS, c) ||
	    parse(q, QUERY_HAVING, &q->having, EXPR_ONE, c) ||
	    parse(q, QUERY_SORT, &q->order, EXPR_SORT_KEYS, c))
		return -1;
	blame(c, q, QUERY_TOP);
	if (c->source && !text_to_u64(c->source, &q->top))
		return expr_complain(c, 0, "this is not a whole number");
	return 0;
}

struct measure *query_measure(struct query *q, const char *name)
{
	VEC_EACH(m, &q->measures)
		if (streq(m->name, name))
			return m;
	return NULL;
}

static struct measure *measure_for(struct query *q, enum measure_kind kind, struct expr *argument,
				   bool is_weighted)
{
	static const char *const words[] = { "count", "sum", "min", "max", "values" };
	char *name =
		xasprintf("%s%s%s%s%s", is_weighted ? "weighted " : "", words[kind],
			  argument ? "(" : "", argument ? argument->text : "", argument ? ")" : "");
	struct measure *m = query_measure(q, name);

	if (m) {
		free(name);
		return m;
	}
	VEC_PUSH(&q->measures, (struct measure){ .kind = kind,
						 .name = name,
						 .argument = argument,
						 .is_weighted = is_weighted });
	if (argument)
		VEC_PUSH(&q->over_rows, argument);
	return &q->measures.at[q->measures.len - 1];
}

/* All modes share one measure. Its name lists them, so that a merge cannot take one for another. */
static struct measure *measure_for_mode(struct query *q, struct expr *argument, size_t *item)
{
	struct measure *m = NULL;

	VEC_EACH(each, &q->measures)
		m = each->together.len ? each : m;
	if (!m) {
		VEC_PUSH(&q->measures, (struct measure){ MEASURE_VALUES, xstrdup("modes"),
							 .is_weighted = q->weight.len });
		m = &q->measures.at[q->measures.len - 1];
	}
	for (*item = 0; *item < m->together.len; ++*item)
		if (streq(m->together.at[*item]->text, argument->text))
			return m;
	char *name = xasprintf("%s(%s)", m->name, argument->text);

	free(m->name);
	m->name = name;
	VEC_PUSH(&m->together, argument);
	VEC_PUSH(&q->over_rows, argument);
	return m;
}

/* The rank that a name such as p99.9 stands for, or more than RANK_ALL. */
static uint64_t rank_of(const char *name)
{
	uint64_t rank = 0, unit = RANK_ALL / 100;

	if (streq(name, "median"))
		return RANK_ALL / 2;
	if (*name++ != 'p')
		return UINT64_MAX;
	for (; *name && *name != '.' && rank <= RANK_ALL; name++)
		rank = rank * 10 + unit * (uint64_t)(*name - '0');
	for (name += *name == '.'; *name && *name != '.' && unit > 1; name++)
		rank += (unit /= 10) * (uint64_t)(*name - '0');
	return *name ? UINT64_MAX : rank;
}

static const struct function {
	const char *name;
	int kind;
	enum measure_kind measure;
	bool heeds_weight;
} functions[] = {
	/* These three need no brackets. */
	{ "count", AGGREGATE_COUNT, MEASURE_COUNT, false },
	{ "share", AGGREGATE_SHARE, MEASURE_COUNT, true },
	{ "bar", AGGREGATE_BAR, MEASURE_COUNT, true },
	{ "sum", AGGREGATE_SUM, MEASURE_SUM, false },
	{ "weighted", AGGREGATE_SUM, MEASURE_SUM, true },
	{ "mean", AGGREGATE_MEAN, MEASURE_SUM, true },
	{ "min", AGGREGATE_EXTREME, MEASURE_MIN, false },
	{ "max", AGGREGATE_EXTREME, MEASURE_MAX, false },
	{ "distinct", AGGREGATE_DISTINCT, MEASURE_VALUES, false },
	{ "all", AGGREGATE_ALL, MEASURE_SUM, true },
	{ "clashes", AGGREGATE_CLASHES, MEASURE_VALUES, false },
	{ "mode", AGGREGATE_MODE, MEASURE_VALUES, true },
};

static const struct function *function_of(const struct expr_input *input)
{
	static const struct function percentile = { "pNN", AGGREGATE_PERCENTILE, MEASURE_VALUES,
						    true };

	for (const struct function *f = functions; f < functions + COUNT_OF(functions); f++)
		if (input->aggregate ? streq(input->aggregate, f->name)
				     : streq(input->name, f->name) && f->measure == MEASURE_COUNT)
			return f;
	return input->aggregate && rank_of(input->aggregate) <= RANK_ALL ? &percentile : NULL;
}

struct aggregate query_aggregate(struct query *q, const struct expr_input *input)
{
	const struct function *f = function_of(input);
	struct aggregate a = { .kind = f->kind };

	if (a.kind == AGGREGATE_PERCENTILE)
		a.rank = rank_of(input->aggregate);
	if (a.kind == AGGREGATE_MODE)
		a.measure = measure_for_mode(q, input->argument, &a.item);
	else if (a.kind < AGGREGATE_SHARE || !input->argument)
		a.measure = measure_for(q, f->measure, input->argument,
					f->heeds_weight && q->weight.len);
	return a;
}

bool query_has_column(const struct query *q, size_t aggregates, const char *name)
{
	VEC_EACH(key, &q->keys)
		if (streq((*key)->name, name))
			return true;
	for (size_t i = 0; i < aggregates; i++)
		if (streq(q->aggregates.at[i]->name, name))
			return true;
	return q->options[QUERY_HISTOGRAM] && streq(name, "below");
}

/* Checks that each input is an earlier column or an aggregate, and sets up the measures. */
static int plan_expr(struct query *q, struct expr *e, size_t aggregates, struct expr_error *c)
{
	if (query_has_column(q, aggregates, e->text))
		return 0;
	VEC_EACH(input, &e->inputs) {
		if (query_has_column(q, aggregates, input->name))
			continue;
		if (!function_of(input) && !input->aggregate)
			return expr_complain(
				c, input->at,
				"%.60s is neither a key nor an aggregate such as sum(%.60s)",
				input->name, input->name);
		if (!function_of(input))
			return expr_complain(
				c, input->at, "%s",
				input->name[0] == 'p'
					? "a percentile is p0 to p100, with up to 6 decimals"
					: "this column comes only from --compare");
		if (!query_aggregate(q, input).measure &&
		    plan_expr(q, input->argument, aggregates, c))
			return -1;
		if (q->measures.len > QUERY_COLUMNS_MAX)
			return expr_complain(c, input->at, "at most %d aggregates",
					     QUERY_COLUMNS_MAX);
	}
	return 0;
}

/* Checks the name of key or aggregate number `n`, counted over both. */
static int check_name(struct query *q, struct expr *e, size_t n, struct expr_error *c)
{
	if (n >= QUERY_COLUMNS_MAX)
		return expr_complain(c, e->at, "at most %d columns", QUERY_COLUMNS_MAX);
	/* A stat row's own type is stat. */
	if (streq(e->name, "type"))
		e->name = "row_type";
	if (e->name[0] == '$' || !text_is_utf8(e->text, strlen(e->text)) ||
	    !text_is_utf8(e->name, strlen(e->name)))
		return expr_complain(c, e->at, "a column is UTF-8, and does not start with $");
	bool taken = q->options[QUERY_HISTOGRAM] && streq(e->name, "below");

	for (size_t i = 0; i < n; i++)
		taken |= streq(e->name,
			       (i < q->keys.len ? q->keys.at[i] : q->aggregates.at[i - q->keys.len])
				       ->name);
	return taken ? expr_complain(c, e->at,
				     "two columns have this name; give one another with NAME=")
		     : 0;
}

int query_plan(struct query *q, struct expr_error *c)
{
	const char *histogram = q->options[QUERY_HISTOGRAM];

	blame(c, q, QUERY_BUCKET);
	if (c->source && !histogram)
		return expr_complain(c, 0, "this goes with --histogram");
	for (size_t i = 0; i < q->keys.len; i++) {
		if (i < q->per_keys)
			blame(c, q, QUERY_PER);
		else
			blame(c, q, histogram && i + 1 == q->keys.len ? QUERY_HISTOGRAM : QUERY_BY);
		if (check_name(q, q->keys.at[i], i, c))
			return -1;
		VEC_PUSH(&q->over_rows, q->keys.at[i]);
	}
	if (q->weight.len)
		VEC_PUSH(&q->over_rows, q->weight.at[0]);
	blame(c, q, QUERY_AGG);
	if (!c->source) {
		c->source = histogram ? "count,share,bar" : "count";
		expr_parse(&q->aggregates, c->source, EXPR_COLUMNS, c);
	}
	for (size_t i = 0; i < q->aggregates.len; i++)
		if (check_name(q, q->aggregates.at[i], q->keys.len + i, c) ||
		    plan_expr(q, q->aggregates.at[i], i, c))
			return -1;
	blame(c, q, QUERY_HAVING);
	if (q->having.len && plan_expr(q, q->having.at[0], q->aggregates.len, c))
		return -1;
	blame(c, q, QUERY_SORT);
	VEC_EACH(key, &q->order)
		if (plan_expr(q, *key, q->aggregates.len, c))
			return -1;
	/* Without keys there is one group, even of no rows. */
	if (!q->keys.len)
		query_group(q, NULL);
	return 0;
}

static void reserve(struct query *q)
{
	VEC_EACH(m, &q->measures)
		measure_reserve(m, key_groups_count(&q->groups));
}

uint32_t query_group(struct query *q, const struct value *keys)
{
	uint32_t group = key_groups_add(&q->groups, keys, q->keys.len);

	reserve(q);
	return group;
}

void query_forget_groups(struct query *q)
{
	VEC_EACH(m, &q->measures)
		measure_forget(m);
	keyset_clear(&q->groups.set);
}

static uint32_t weight_of(struct query *q, struct value v)
{
	bool is_good = v.kind == VALUE_UINT && v.u <= UINT32_MAX;

	q->met_bad_weight |= !is_good && v.kind != VALUE_ABSENT;
	return is_good ? (uint32_t)v.u : 1;
}

static struct weights weights_of(struct query *q, struct table *t, const struct row_groups *groups)
{
	if (!q->weight.len)
		return (struct weights){ .of_all = 1 };
	struct row_groups own = expr_row_groups(t, q->weight.at, 1);
	struct expr_column column = expr_column(q->weight.at[0], t, own.count == 1 ? &own : groups);

	if (own.count == 1)
		return (struct weights){ .of_all = weight_of(q, expr_column_get(&column, 0)) };
	uint64_t *each = ARENA_ARRAY(&t->arena, uint64_t, groups->count);

	for (uint32_t k = 0; k < groups->count; k++)
		each[k] = weight_of(q, expr_column_get(&column, k));
	return (struct weights){ .of_row_group = each };
}

/* A flow row that a decoder has counted stands for `times` rows. */
static struct weights repeated(struct table *t, struct field *times, struct weights once)
{
	uint64_t *each = ARENA_ARRAY(&t->arena, uint64_t, t->rows);

	for (uint32_t row = 0; row < t->rows; row++) {
		wide_uint product = (wide_uint)value_uint_or(field_get(t, times, row), 1) *
				    (once.of_row_group ? once.of_row_group[row] : once.of_all);

		each[row] = (uint64_t)MIN(product, SUM_TIMES_MAX);
	}
	return (struct weights){ .of_row_group = each };
}

/* Where only the measures differ from row to row, the keys are worked out for whole entries. */
static struct key_parts parts_of(struct query *q, struct table *t, const struct row_groups *groups)
{
	struct row_groups own =
		groups->place == PLACE_ROW ? expr_row_groups(t, q->keys.at, q->keys.len) : *groups;

	if (own.place == groups->place || own.count > t->rows / 2)
		return key_groups_split(&q->groups, &q->keys, t, groups, q->key_hints);
	struct key_parts parts = key_groups_split(&q->groups, &q->keys, t, &own, q->key_hints);
	const uint16_t *own_of_row = row_groups_of_rows(t, &own);
	uint32_t *of_row = ARENA_ARRAY(&t->arena, uint32_t, t->rows);

	for (uint32_t row = 0, rows = t->rows; row < rows; row++)
		of_row[row] = parts.of_row_group[own_of_row[row]];
	parts.of_row_group = of_row;
	return parts;
}

void query_add_table(struct query *q, struct table *t)
{
	struct field *times = streq(t->type, "flow") ? table_field(t, "times") : NULL;
	struct row_groups row_groups =
		times ? (struct row_groups){ .place = PLACE_ROW, .count = t->rows }
		      : expr_row_groups(t, q->over_rows.at, q->over_rows.len);
	struct key_parts parts = parts_of(q, t, &row_groups);
	struct weights weights = weights_of(q, t, &row_groups), none = { .of_all = 1 };

	if (times) {
		weights = repeated(t, times, weights);
		none = repeated(t, times, none);
	}
	reserve(q);
	VEC_EACH(m, &q->measures)
		measure_table(m, t, &row_groups, &parts, m->is_weighted ? weights : none);
}

int query_write(struct query *q, struct writer *out, struct error *err)
{
	if (q->overflow)
		return overflow_finalize(q, out, err);
	struct result r = finalize(q);

	result_write(&r, q, finalize_default_order(&r, q), out);
	result_free(&r);
	return 0;
}

void query_free(struct query *q)
{
	overflow_free(q);
	VEC_EACH(m, &q->measures)
		measure_free(m);
	VEC_FREE(&q->measures);
	VEC_FREE(&q->over_rows);
	VEC_EACH(total, &q->totals) {
		if (total->sum.floats != total->next_sum.floats)
			free(total->sum.floats);
		free(total->next_sum.floats);
	}
	VEC_FREE(&q->totals);
	keyset_free(&q->groups.set);
	buf_free(&q->groups.packed);
	keyset_free(&q->rounded);
	expr_list_free(&q->keys);
	expr_list_free(&q->aggregates);
	expr_list_free(&q->having);
	expr_list_free(&q->order);
	expr_list_free(&q->weight);
}
