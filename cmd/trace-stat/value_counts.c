#include "value_counts.h"

#include "expr/math.h"

static struct tally_item *place_for(const struct tally *t, const struct tally_item *wanted)
{
	for (size_t i = hash_u64(wanted->code ^ hash_u64(wanted->group));; i++) {
		struct tally_item *item = &t->items[i & (t->size - 1)];

		if (!item->count || (item->code == wanted->code && item->group == wanted->group &&
				     item->kind == wanted->kind))
			return item;
	}
}

static void grow(struct tally *t)
{
	struct tally_item *old = t->items;
	size_t old_size = t->size;

	t->size = t->size ? 2 * t->size : 64;
	t->items = xcalloc(t->size, sizeof(*t->items));
	for (size_t i = 0; i < old_size; i++)
		if (old[i].count)
			*place_for(t, &old[i]) = old[i];
	free(old);
}

void tally_add(struct tally *t, uint32_t group, struct value v, uint64_t times)
{
	uint64_t code = value_has_bytes(v) ? keyset_add(&t->texts, v.s, v.len, NULL) : v.u;
	struct tally_item wanted = { code, 0, group, v.kind };

	if (t->used >= t->size - t->size / 4)
		grow(t);
	struct tally_item *item = place_for(t, &wanted);

	if (!item->count) {
		*item = wanted;
		t->used++;
	}
	item->count += times;
}

struct value tally_value(const struct tally *t, const struct tally_item *item)
{
	struct value v = { .kind = item->kind, .u = item->code };

	if (value_has_bytes(v)) {
		v.len = t->texts.keys.at[item->code].len;
		v.s = t->texts.keys.at[item->code].bytes;
	}
	return v;
}

static int compare_items(const void *left, const void *right, void *tally)
{
	const struct tally_item *a = left, *b = right;

	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return expr_order(tally_value(tally, a), tally_value(tally, b));
}

void tally_sort(struct tally *t)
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

void tally_free(struct tally *t)
{
	free(t->items);
	keyset_free(&t->texts);
}
