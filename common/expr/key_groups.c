#include "expr/key_groups.h"

/* Each key is packed as its kind, its number or length, and then any bytes. */
enum { PACKED_HEAD = 1 + sizeof(uint64_t) };

uint32_t key_groups_add(struct key_groups *g, const struct value *keys, size_t count)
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

void key_groups_get(const struct key_groups *g, uint32_t group, struct value *keys, size_t count)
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

struct split {
	uint32_t part, pick, new_part; /* the last counts from 1 */
};

/* Splits the parts further, by which of the column's values a row group has. */
static void refine(struct key_parts *parts, const struct expr_column *by, struct table *t,
		   uint32_t row_groups)
{
	HASH_MAP(struct split) splits = { .size = 2 };
	uint32_t *of_row_group = ARENA_ARRAY(&t->arena, uint32_t, row_groups), count = 0;

	while (splits.size < 2 * MIN((uint64_t)parts->count * by->count, row_groups))
		splits.size *= 2;
	splits.slots = arena_zero(&t->arena, splits.size * sizeof(*splits.slots));
	for (uint32_t k = 0; k < row_groups; k++) {
		uint32_t part = parts->of_row_group[k], pick = by->pick[k];
		struct split *split = HASH_MAP_FIND(
			slot, &splits, hash_u64((uint64_t)part << 32 | pick),
			!slot->new_part || (slot->part == part && slot->pick == pick));

		if (!split->new_part)
			*split = (struct split){ part, pick, ++count };
		of_row_group[k] = split->new_part - 1;
	}
	parts->count = count;
	parts->of_row_group = of_row_group;
}

/* A key that has a value for each row group makes each a part of its own. */
static struct key_parts find_parts(const struct expr_column *columns, size_t count, struct table *t,
				   uint32_t row_groups)
{
	struct key_parts parts = { .count = 1 };

	for (size_t i = 0; i < count; i++) {
		if (columns[i].pick || columns[i].count == 1)
			continue;
		uint32_t *each_its_own = ARENA_ARRAY(&t->arena, uint32_t, row_groups);

		for (uint32_t k = 0; k < row_groups; k++)
			each_its_own[k] = k;
		return (struct key_parts){ .count = row_groups, .of_row_group = each_its_own };
	}
	for (size_t i = 0; i < count; i++) {
		if (columns[i].count > 1 && parts.count > 1)
			refine(&parts, &columns[i], t, row_groups);
		else if (columns[i].count > 1)
			parts = (struct key_parts){ .count = columns[i].count,
						    .of_row_group = columns[i].pick };
	}
	if (!parts.of_row_group)
		parts.of_row_group = arena_zero(&t->arena, row_groups * sizeof(uint32_t));
	return parts;
}

/* Counts the rows of each part, and notes one of its row row_groups. */
WIDE_LOOPS static void count_rows(const uint32_t *of_row_group, const uint32_t *weight,
				  size_t row_groups, uint32_t *rows, uint32_t *sample)
{
	for (size_t k = 0; k < row_groups; k += KEY_PARTS_BLOCK) {
		if (key_parts_block_is_one(of_row_group, k, row_groups)) {
			uint32_t sum = weight ? 0 : KEY_PARTS_BLOCK;

			for (size_t i = 0; weight && i < KEY_PARTS_BLOCK; i++)
				sum += weight[k + i];
			rows[of_row_group[k]] += sum;
			sample[of_row_group[k]] = (uint32_t)k;
			continue;
		}
		for (size_t i = k; i < MIN(k + KEY_PARTS_BLOCK, row_groups); i++) {
			rows[of_row_group[i]] += weight ? weight[i] : 1;
			sample[of_row_group[i]] = (uint32_t)i;
		}
	}
}

struct key_parts key_groups_split(struct key_groups *g, const struct expr_list *keys,
				  struct table *t, const struct row_groups *row_groups,
				  enum hint *hints)
{
	struct expr_column *columns = ARENA_ARRAY(&t->arena, struct expr_column, keys->len);
	struct value *values = ARENA_ARRAY(&t->arena, struct value, keys->len);

	for (size_t i = 0; i < keys->len; i++)
		columns[i] = expr_column(keys->at[i], t, row_groups);
	struct key_parts parts = find_parts(columns, keys->len, t, row_groups->count);
	uint32_t *rows = arena_zero(&t->arena, parts.count * sizeof(uint32_t));
	uint32_t *sample = ARENA_ARRAY(&t->arena, uint32_t, parts.count);
	uint32_t *group = ARENA_ARRAY(&t->arena, uint32_t, parts.count);

	count_rows(parts.of_row_group, row_groups->weight, row_groups->count, rows, sample);
	for (uint32_t part = 0; part < parts.count; part++) {
		if (!rows[part])
			continue;
		for (size_t i = 0; i < keys->len; i++) {
			values[i] = expr_column_get(&columns[i], sample[part]);
			if (hints && values[i].kind != VALUE_ABSENT)
				hints[i] = MAX(hints[i], columns[i].hint);
		}
		group[part] = key_groups_add(g, values, keys->len);
	}
	parts.rows = rows;
	parts.key_group = group;
	return parts;
}
