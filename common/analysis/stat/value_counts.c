/* The counts of values that percentiles and distinct() are read from. */
#include "analysis/stat/measure.h"

static uint64_t hash_of(uint64_t code, uint32_t group)
{
	return hash_u64(code ^ hash_u64(group));
}

void value_counts_add(struct value_counts *t, uint32_t group, struct value v, uint64_t times)
{
	uint64_t code = value_has_bytes(v) ? keyset_add(&t->texts, v.s, v.len, NULL) : v.u;

	HASH_MAP_RESERVE(slot, &t->map, 64, 75, slot->count, hash_of(slot->code, slot->group));
	struct value_count *item =
		HASH_MAP_FIND(slot, &t->map, hash_of(code, group),
			      !slot->count || (slot->code == code && slot->group == group &&
					       slot->kind == v.kind));

	t->map.used += !item->count;
	*item = (struct value_count){ code, item->count + times, group, v.kind };
}

struct value value_counts_value(const struct value_counts *t, const struct value_count *item)
{
	struct value v = { .kind = item->kind, .u = item->code };

	if (value_has_bytes(v)) {
		v.len = t->texts.keys.at[item->code].len;
		v.s = t->texts.keys.at[item->code].bytes;
	}
	return v;
}

static int compare_items(const void *left, const void *right, void *value_counts)
{
	const struct value_count *a = left, *b = right;

	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return expr_order(value_counts_value(value_counts, a), value_counts_value(value_counts, b));
}

void value_counts_sort(struct value_counts *t)
{
	size_t kept = 0;

	for (size_t i = 0; i < t->map.size; i++)
		if (t->map.slots[i].count)
			t->map.slots[kept++] = t->map.slots[i];
	/* There were none, or they are sorted already. */
	if (!kept)
		return;
	t->map.slots = xreallocarray(t->map.slots, kept, sizeof(*t->map.slots));
	t->map.size = 0;
	qsort_r(t->map.slots, kept, sizeof(*t->map.slots), compare_items, t);
}
