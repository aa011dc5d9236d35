#include "value_counts.h"

#include "expr/math.h"

static struct value_count *place_for(const struct value_counts *t, const struct value_count *wanted)
{
	for (size_t i = hash_u64(wanted->code ^ hash_u64(wanted->group));; i++) {
		struct value_count *item = &t->items[i & (t->size - 1)];

		if (!item->count || (item->code == wanted->code && item->group == wanted->group &&
				     item->kind == wanted->kind))
			return item;
	}
}

static void grow(struct value_counts *t)
{
	struct value_count *old = t->items;
	size_t old_size = t->size;

	t->size = t->size ? 2 * t->size : 64;
	t->items = xcalloc(t->size, sizeof(*t->items));
	for (size_t i = 0; i < old_size; i++)
		if (old[i].count)
			*place_for(t, &old[i]) = old[i];
	free(old);
}

void value_counts_add(struct value_counts *t, uint32_t group, struct value v, uint64_t times)
{
	uint64_t code = value_has_bytes(v) ? keyset_add(&t->texts, v.s, v.len, NULL) : v.u;
	struct value_count wanted = { code, 0, group, v.kind };

	if (t->used >= t->size - t->size / 4)
		grow(t);
	struct value_count *item = place_for(t, &wanted);

	if (!item->count) {
		*item = wanted;
		t->used++;
	}
	item->count += times;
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

	for (size_t i = 0; i < t->size; i++)
		if (t->items[i].count)
			t->items[kept++] = t->items[i];
	if (!kept)
		return;
	t->items = xreallocarray(t->items, kept, sizeof(*t->items));
	t->size = 0;
	qsort_r(t->items, kept, sizeof(*t->items), compare_items, t);
}

void value_counts_free(struct value_counts *t)
{
	free(t->items);
	keyset_free(&t->texts);
}
