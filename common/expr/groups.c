/* Gathers rows by the values of key expressions. */
#include "expr/table.h"

/*
 * A list of keys is packed as a kind and a number for each, and then the bytes of those with any.
 */
enum { PACKED_HEAD = 1 + sizeof(uint64_t) };

uint32_t expr_groups_add(struct expr_groups *g, const struct value *keys, size_t count)
{
	g->packed.len = 0;
	for (const struct value *v = keys; v < keys + count; v++) {
		char *head = buf_room(&g->packed, PACKED_HEAD);
		uint64_t number = value_has_bytes(*v) ? v->len : v->kind == VALUE_ABSENT ? 0 : v->u;

		head[0] = (char)v->kind;
		memcpy(head + 1, &number, sizeof(number));
		g->packed.len += PACKED_HEAD;
		if (value_has_bytes(*v))
			buf_add(&g->packed, v->s, v->len);
	}
	return keyset_add(&g->set, g->packed.at, g->packed.len, NULL);
}

void expr_groups_keys(const struct expr_groups *g, uint32_t group, struct value *keys, size_t count)
{
	const char *at = keyset_key(&g->set, group);

	for (struct value *v = keys; v < keys + count; v++) {
		*v = (struct value){ .kind = (enum value_kind)at[0], .u = load64(at + 1) };
		at += PACKED_HEAD;
		if (value_has_bytes(*v)) {
			v->len = (uint32_t)v->u;
			v->s = at;
			at += v->len;
		}
	}
}

void expr_groups_free(struct expr_groups *g)
{
	keyset_free(&g->set);
	buf_free(&g->packed);
}

/* Splits the parts further, by which of the column's values a class has. */
static void refine(struct expr_parts *parts, const struct expr_column *by, struct table *t,
		   uint32_t groups)
{
	uint64_t most = MIN((uint64_t)parts->count * by->count, groups), size = 2;

	while (size < 2 * most)
		size *= 2;
	struct {
		uint32_t before, pick, after_plus_one;
	} *seen = arena_zero(&t->arena, size * sizeof(*seen));
	uint32_t *of_class = ARENA_ARRAY(&t->arena, uint32_t, groups), count = 0;

	for (uint32_t k = 0; k < groups; k++) {
		uint32_t before = parts->of_class[k], pick = by->pick[k];
		uint64_t i = hash_u64((uint64_t)before << 32 | pick) & (size - 1);

		while (seen[i].after_plus_one && (seen[i].before != before || seen[i].pick != pick))
			i = (i + 1) & (size - 1);
		if (!seen[i].after_plus_one) {
			seen[i].before = before;
			seen[i].pick = pick;
			seen[i].after_plus_one = ++count;
		}
		of_class[k] = seen[i].after_plus_one - 1;
	}
	parts->count = count;
	parts->of_class = of_class;
}

static struct expr_parts divide(const struct expr_column *columns, size_t count, struct table *t,
				uint32_t groups)
{
	struct expr_parts parts = { .count = 1 };

	for (size_t i = 0; i < count; i++) {
		if (columns[i].pick || columns[i].count == 1)
			continue;
		uint32_t *each_its_own = ARENA_ARRAY(&t->arena, uint32_t, groups);

		for (uint32_t k = 0; k < groups; k++)
			each_its_own[k] = k;
		return (struct expr_parts){ .count = groups, .of_class = each_its_own };
	}
	for (size_t i = 0; i < count; i++) {
		if (columns[i].count > 1 && parts.count > 1)
			refine(&parts, &columns[i], t, groups);
		else if (columns[i].count > 1)
			parts = (struct expr_parts){ .count = columns[i].count,
						     .of_class = columns[i].pick };
	}
	if (!parts.of_class)
		parts.of_class = arena_zero(&t->arena, groups * sizeof(uint32_t));
	return parts;
}

/* Counts the rows of each part, and notes one of its classes. */
WIDE_LOOPS static void weigh(const uint32_t *of_class, const uint32_t *weight, size_t groups,
			     uint32_t *rows, uint32_t *sample)
{
	for (size_t k = 0; k < groups; k += EXPR_BLOCK) {
		if (expr_block_is_one_part(of_class, k, groups)) {
			uint32_t sum = weight ? 0 : EXPR_BLOCK;

			for (size_t i = 0; weight && i < EXPR_BLOCK; i++)
				sum += weight[k + i];
			rows[of_class[k]] += sum;
			sample[of_class[k]] = (uint32_t)k;
			continue;
		}
		for (size_t i = k; i < MIN(k + EXPR_BLOCK, groups); i++) {
			rows[of_class[i]] += weight ? weight[i] : 1;
			sample[of_class[i]] = (uint32_t)i;
		}
	}
}

struct expr_parts expr_parts(struct expr_groups *g, const struct expr_list *keys, struct table *t,
			     const struct row_groups *c, enum hint *hints)
{
	struct expr_column *columns = ARENA_ARRAY(&t->arena, struct expr_column, keys->len);
	struct value *values = ARENA_ARRAY(&t->arena, struct value, keys->len);

	for (size_t i = 0; i < keys->len; i++)
		columns[i] = expr_column(keys->at[i], t, c);
	struct expr_parts parts = divide(columns, keys->len, t, c->count);
	uint32_t *rows = arena_zero(&t->arena, parts.count * sizeof(uint32_t));
	uint32_t *sample = ARENA_ARRAY(&t->arena, uint32_t, parts.count);
	uint32_t *group = ARENA_ARRAY(&t->arena, uint32_t, parts.count);

	weigh(parts.of_class, c->weight, c->count, rows, sample);
	for (uint32_t part = 0; part < parts.count; part++) {
		if (!rows[part])
			continue;
		for (size_t i = 0; i < keys->len; i++) {
			values[i] = expr_column_get(&columns[i], sample[part]);
			if (hints && values[i].kind != VALUE_ABSENT)
				hints[i] = MAX(hints[i], columns[i].hint);
		}
		group[part] = expr_groups_add(g, values, keys->len);
	}
	parts.rows = rows;
	parts.group = group;
	return parts;
}
