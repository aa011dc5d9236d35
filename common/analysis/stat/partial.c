/*
 * Partial results. Every row has `query`, a map of the options. All but the first have `group`, the
 * keys as key1, key2..., and the state of some measures. States add up, so a group with many
 * distinct values can take several rows.
 */
#include "analysis/stat/query.h"

#include <stdio.h>

enum { PAIRS_MAX = 4096, PAIR_BYTES_MAX = 256 << 10 };

struct key_name {
	char text[24];
};

static struct key_name key_name(size_t i)
{
	struct key_name name;

	snprintf(name.text, sizeof(name.text), "key%zu", i + 1);
	return name;
}

static struct value pack_options(const struct query *q, struct arena *arena)
{
	struct value items[2 * QUERY_OPTIONS];
	size_t count = 0;

	for (size_t i = 0; i < QUERY_OPTIONS; i++) {
		if (q->options[i]) {
			items[2 * count] = value_string(query_option_names[i]);
			items[2 * count++ + 1] = value_string(q->options[i]);
		}
	}
	return value_map(items, count, arena);
}

struct partial_output {
	struct value asked; /* absent for rows that stay in this process */
	struct writer *const *parts;
	size_t count;
};

/* Returns the writer that has the row. */
static struct writer *start_row(struct query *q, const struct partial_output *to, uint32_t group)
{
	struct writer *out = to->parts[key_groups_hash(&q->groups, group) % to->count];
	struct value keys[QUERY_COLUMNS_MAX];

	writer_row(out, "partial");
	writer_set(out, "query", to->asked);
	writer_set(out, "group", value_bool(true));
	key_groups_get(&q->groups, group, keys, q->keys.len);
	for (size_t i = 0; i < q->keys.len; i++)
		writer_set_hinted(out, key_name(i).text, keys[i], q->key_hints[i]);
	return out;
}

static struct value state_of(const struct measure *m, uint32_t group, struct buf *bytes)
{
	switch (m->kind) {
	case MEASURE_COUNT:
		return value_uint(m->counts.at[group]);
	case MEASURE_SUM:
		bytes->len = 0;
		sum_pack(&m->sums.at[group], bytes);
		return value_bin(bytes->at, bytes->len);
	case MEASURE_VALUES:
		return value_absent();
	default:
		return m->extremes.at[group];
	}
}

/* As arrays in which values and their counts alternate. */
static void write_value_counts(struct query *q, struct measure *m, const struct partial_output *to)
{
	struct value *pairs = xcalloc(PAIRS_MAX, 2 * sizeof(*pairs));
	struct value_counts *counts = &m->value_counts;
	struct arena arena = { 0 };

	value_counts_sort(counts);
	for (size_t i = 0; i < counts->map.used;) {
		const struct value_count *items = counts->map.slots;
		uint32_t group = items[i].group;
		size_t count = 0, bytes = 0;

		for (; i < counts->map.used && items[i].group == group && count < PAIRS_MAX &&
		       bytes < PAIR_BYTES_MAX;
		     i++, count++) {
			pairs[2 * count] = value_counts_value(counts, &items[i]);
			pairs[2 * count + 1] = value_uint(items[i].count);
			bytes += pairs[2 * count].len;
		}
		writer_set_hinted(start_row(q, to, group), m->name,
				  value_array(pairs, 2 * count, &arena), m->hint);
		arena_reset(&arena);
	}
	arena_free(&arena);
	free(pairs);
}

static void write_groups(struct query *q, const struct partial_output *to)
{
	struct buf bytes = { 0 };

	for (uint32_t group = 0; group < key_groups_count(&q->groups); group++) {
		struct writer *out = start_row(q, to, group);

		VEC_EACH(m, &q->measures)
			writer_set_hinted(out, m->name, state_of(m, group, &bytes), m->hint);
	}
	VEC_EACH(m, &q->measures)
		write_value_counts(q, m, to);
	buf_free(&bytes);
}

void partial_write(struct query *q, struct writer *out)
{
	struct arena arena = { 0 };
	const struct partial_output to = { pack_options(q, &arena), &out, 1 };

	/* This row lets shards that are all empty merge into the right columns. */
	writer_row(out, "partial");
	writer_set(out, "query", to.asked);
	write_groups(q, &to);
	arena_free(&arena);
}

void partial_write_parts(struct query *q, struct writer *const *parts, size_t count)
{
	write_groups(q, &(struct partial_output){ value_absent(), parts, count });
}

static int unpack_options(struct value asked, const char **options, struct arena *arena,
			  struct error *err)
{
	struct value_items items = value_unnest(asked, arena);

	if (!items.is_map)
		return error_set(err, "a partial row has no query");
	for (size_t k = 0; k < items.count; k += 2) {
		size_t i = 0;

		while (i < QUERY_OPTIONS && !value_is(items.at[k], query_option_names[i]))
			i++;
		if (i == QUERY_OPTIONS || !value_is_text(items.at[k + 1]))
			return error_set(err,
					 "a partial row has an option that this version lacks");
		options[i] = value_to_string(items.at[k + 1], arena);
	}
	return 0;
}

static int plan(struct query *q, const char *const *options, struct error *err)
{
	struct expr_error c;

	if (query_init(q, options, &c) || query_plan(q, &c))
		return error_set(err, "--%s '%s': %s", c.option, c.source, c.text);
	return 0;
}

/* Plans `q` from the options that were given, and else from those of the partial rows. */
static int overrule(struct query *q, const char *const *given, struct query *recorded,
		    struct error *err)
{
	const char *options[QUERY_OPTIONS];

	for (size_t i = 0; i < QUERY_OPTIONS; i++) {
		const char *theirs = recorded->options[i], *ours = given[i];

		if (i < QUERY_AGG && ours && !(theirs && streq(ours, theirs)))
			return error_set(err, "the partial rows were not made with --%s '%s'",
					 query_option_names[i], ours);
		options[i] = ours ? ours : theirs;
	}
	if (plan(q, options, err))
		return -1;
	VEC_EACH(measure, &q->measures)
		if (!query_measure(recorded, measure->name))
			return error_set(err,
					 "the partial rows lack %s: ask for it with --partial too",
					 measure->name);
	return 0;
}

/* Runs once, and `q` borrows the texts until the exit. */
static int plan_merge(struct query *q, const char *const *given, struct value asked,
		      struct error *err)
{
	const char *options[QUERY_OPTIONS] = { NULL };
	static struct query recorded;
	static struct arena texts;

	if (unpack_options(asked, options, &texts, err) || plan(&recorded, options, err) ||
	    overrule(q, given, &recorded, err))
		return -1;
	q->recorded = value_copy(asked, &texts);
	return 0;
}

static bool merge_value_counts(struct measure *m, uint32_t group, struct value state,
			       struct arena *arena)
{
	struct value_items items = value_unnest(state, arena);

	if (!items.count || items.count % 2)
		return false;
	for (const struct value *pair = items.at; pair < items.at + items.count; pair += 2) {
		uint64_t times = value_uint_or(pair[1], 0);

		if (pair[0].kind == VALUE_ABSENT || !times || times > UINT64_MAX - m->merged)
			return false;
		m->merged += times;
		value_counts_add(&m->value_counts, group, pair[0], times);
	}
	return true;
}

static bool merge_state(struct measure *m, uint32_t group, struct value state, struct arena *arena)
{
	switch (m->kind) {
	case MEASURE_COUNT:
		return state.kind == VALUE_UINT &&
		       !__builtin_add_overflow(m->counts.at[group], state.u, &m->counts.at[group]);
	case MEASURE_SUM:
		return sum_merge(&m->sums.at[group], state);
	case MEASURE_VALUES:
		return merge_value_counts(m, group, state, arena);
	default:
		measure_extreme(m, group, state);
		return true;
	}
}

/* Gets a value, and if it is present merges the field's hint into `hint`. */
static struct value take(struct table *t, struct field *f, uint32_t row, enum hint *hint)
{
	struct value v = field_get(t, f, row);

	if (v.kind != VALUE_ABSENT)
		*hint = MAX(*hint, field_hint(f));
	return v;
}

int partial_add(struct query *q, struct table *t, struct error *err)
{
	struct field *is_group = table_field(t, "group");
	struct field *key_fields[QUERY_COLUMNS_MAX], *states[QUERY_COLUMNS_MAX];
	struct value keys[QUERY_COLUMNS_MAX];
	size_t key_count = q->keys.len, measure_count = q->measures.len;

	for (size_t i = 0; i < key_count; i++)
		key_fields[i] = table_field(t, key_name(i).text);
	for (size_t i = 0; i < measure_count; i++)
		states[i] = table_field(t, q->measures.at[i].name);
	for (uint32_t row = 0; row < t->rows; row++) {
		if (!value_is_set(field_get(t, is_group, row)))
			continue;
		for (size_t i = 0; i < key_count; i++)
			keys[i] = take(t, key_fields[i], row, &q->key_hints[i]);
		uint32_t group = query_group(q, keys);

		for (size_t i = 0; i < measure_count; i++) {
			struct measure *measure = &q->measures.at[i];
			struct value state = take(t, states[i], row, &measure->hint);

			if (state.kind != VALUE_ABSENT &&
			    !merge_state(measure, group, state, &t->arena))
				return error_set(err, "a partial row's %s is damaged",
						 measure->name);
		}
	}
	return 0;
}

int partial_merge(struct query *q, const char *const *given, struct table *t, struct error *err)
{
	struct field *asked = table_field(t, "query");

	if (q->recorded.kind == VALUE_ABSENT && plan_merge(q, given, field_get(t, asked, 0), err))
		return -1;
	for (uint32_t row = 0; row < t->rows; row++)
		if (!value_same(field_get(t, asked, row), q->recorded))
			return error_set(err, "the partial rows were made with different options");
	return partial_add(q, t, err);
}
