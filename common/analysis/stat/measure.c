#include "analysis/stat/measure.h"

/* Lengthens a VEC to `n` items. The new ones are zeros. */
#define EXTEND(vec, n) \
	do { \
		VEC_RESERVE(vec, n); \
		if ((n) > (vec)->len) \
			memset((vec)->at + (vec)->len, 0, \
			       ((n) - (vec)->len) * sizeof(*(vec)->at)); \
		(vec)->len = (n); \
	} while (0)

void measure_reserve(struct measure *m, size_t groups)
{
	if (m->kind == MEASURE_COUNT)
		EXTEND(&m->counts, groups);
	else if (m->kind == MEASURE_SUM)
		EXTEND(&m->sums, groups);
	else if (m->kind != MEASURE_VALUES)
		EXTEND(&m->extremes, groups);
}

void measure_forget(struct measure *m)
{
	VEC_EACH(sum, &m->sums)
		free(sum->floats);
	VEC_EACH(best, &m->extremes)
		if (value_has_bytes(*best))
			free((char *)best->s);
	m->counts.len = m->sums.len = m->extremes.len = m->merged = 0;
	HASH_MAP_FREE(&m->value_counts.map);
	keyset_clear(&m->value_counts.texts);
}

void measure_free(struct measure *m)
{
	measure_forget(m);
	VEC_FREE(&m->counts);
	VEC_FREE(&m->sums);
	VEC_FREE(&m->extremes);
	keyset_free(&m->value_counts.texts);
	VEC_FREE(&m->together);
	free(m->name);
}

void measure_extreme(struct measure *m, uint32_t group, struct value v)
{
	struct value *best = &m->extremes.at[group];

	if (expr_order_key(v, *best, m->kind == MEASURE_MAX) >= 0)
		return;
	if (value_has_bytes(*best))
		free((char *)best->s);
	*best = v;
	if (value_has_bytes(v))
		best->s = xmemdup(v.s, v.len);
}

/* The codes of one part. 65,536 codes of 4 bytes cannot overflow it. */
struct code_sum {
	uint64_t total;
	uint32_t nils;
};

static inline void add_code(struct code_sum *s, uint32_t code, uint32_t rows, uint32_t nil)
{
	s->total += (uint64_t)code * rows;
	s->nils += code == nil ? rows : 0;
}

WIDE_LOOPS static void add_codes(struct code_sum *sums, const uint32_t *codes, uint32_t nil,
				 const struct row_groups *row_groups, const uint32_t *of_row_group)
{
	const uint32_t *weight = row_groups->weight;

	for (size_t k = 0, count = row_groups->count; k < count; k += KEY_PARTS_BLOCK) {
		if (weight && key_parts_block_is_one(of_row_group, k, count)) {
			struct code_sum s = sums[of_row_group[k]];

			for (size_t i = 0; i < KEY_PARTS_BLOCK; i++)
				add_code(&s, codes[k + i], weight[k + i], nil);
			sums[of_row_group[k]] = s;
			continue;
		}
		for (size_t i = k; i < MIN(k + KEY_PARTS_BLOCK, count); i++)
			add_code(&sums[of_row_group[i]], codes[i], weight ? weight[i] : 1, nil);
	}
}

/* The usual sum, of a field of plain numbers: adds up its codes, and then corrects for base and
 * nil. */
static void sum_codes(struct measure *m, struct table *t, const struct row_groups *row_groups,
		      const struct key_parts *parts, struct field *f, uint32_t weight)
{
	struct code_sum *sums = arena_zero(&t->arena, parts->count * sizeof(*sums));
	uint32_t nil = (uint32_t)f->column.nil;
	bool has_nil = f->column.has_nil && f->column.nil == nil;
	enum hint hint = field_hint(f);

	add_codes(sums, expr_field_codes(t, row_groups, f), nil, row_groups, parts->of_row_group);
	for (uint32_t part = 0; part < parts->count; part++) {
		uint32_t nils = has_nil ? sums[part].nils : 0, present = parts->rows[part] - nils;

		if (!present || !weight)
			continue;
		struct sum *s = &m->sums.at[parts->key_group[part]];

		s->integers += ((wide_int)f->column.base * present +
				(sums[part].total - (uint64_t)nil * nils)) *
			       weight;
		s->count += (uint64_t)present * weight;
		m->hint = MAX(m->hint, hint);
	}
}

static void add(struct measure *m, uint32_t group, struct value v, uint64_t rows)
{
	switch (m->kind) {
	case MEASURE_COUNT:
		m->counts.at[group] += expr_is_true(v) ? rows : 0;
		break;
	case MEASURE_SUM:
		if (expr_is_number(v))
			sum_add(&m->sums.at[group], v, rows);
		else
			m->met_text = true;
		break;
	case MEASURE_VALUES:
		value_counts_add(&m->value_counts, group, v, rows);
		break;
	default:
		measure_extreme(m, group, v);
	}
}

/* An array of the values of the modes' arguments in each row group, or absent if none has one. */
static struct expr_column combinations(struct measure *m, struct table *t,
				       const struct row_groups *row_groups)
{
	size_t count = m->together.len;
	struct expr_column *columns = ARENA_ARRAY(&t->arena, struct expr_column, count);
	struct value *items = ARENA_ARRAY(&t->arena, struct value, count);
	struct value *arrays = ARENA_ARRAY(&t->arena, struct value, row_groups->count);

	for (size_t i = 0; i < count; i++)
		columns[i] = expr_column(m->together.at[i], t, row_groups);
	for (uint32_t k = 0; k < row_groups->count; k++) {
		bool any = false;

		for (size_t i = 0; i < count; i++) {
			items[i] = expr_column_get(&columns[i], k);
			any |= items[i].kind != VALUE_ABSENT;
		}
		arrays[k] = any ? value_array(items, count, &t->arena) : value_absent();
	}
	/* A measure has one hint, which can serve only a mode that is alone. */
	return (struct expr_column){ row_groups->count, arrays,
				     .hint = count == 1 ? columns[0].hint : HINT_DEC };
}

static struct expr_column values_of(struct measure *m, struct table *t,
				    const struct row_groups *row_groups)
{
	static const struct value yes = { VALUE_BOOL, .u = true };

	if (m->argument)
		return expr_column(m->argument, t, row_groups);
	if (m->together.len)
		return combinations(m, t, row_groups);
	return (struct expr_column){ 1, &yes,
				     arena_zero(&t->arena, row_groups->count * sizeof(uint32_t)),
				     HINT_NONE };
}

void measure_table(struct measure *m, struct table *t, const struct row_groups *row_groups,
		   const struct key_parts *parts, struct weights weights)
{
	if (m->kind == MEASURE_COUNT && !m->argument && !weights.of_row_group) {
		for (uint32_t part = 0; part < parts->count; part++)
			if (parts->rows[part])
				m->counts.at[parts->key_group[part]] +=
					(uint64_t)parts->rows[part] * weights.of_all;
		return;
	}
	struct field *f = m->kind == MEASURE_SUM ? expr_field(m->argument, t) : NULL;

	if (f && !f->column.dict && f->column.width <= 4 && !weights.of_row_group) {
		sum_codes(m, t, row_groups, parts, f, weights.of_all);
		return;
	}
	struct expr_column column = values_of(m, t, row_groups);
	bool any = false;

	for (uint32_t k = 0; k < row_groups->count; k++) {
		struct value v = expr_column_get(&column, k);
		uint64_t weight = weights.of_row_group ? weights.of_row_group[k] : weights.of_all;

		if (v.kind == VALUE_ABSENT || !weight)
			continue;
		add(m, parts->key_group[parts->of_row_group[k]], v,
		    weight * row_group_weight(row_groups, k));
		any = true;
	}
	if (any)
		m->hint = MAX(m->hint, column.hint);
}
