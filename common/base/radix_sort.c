#include "base/radix_sort.h"

#include "base/mem.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW_ITEMS = 48 };

static void sort_by_insertion(struct sort_item *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sort_item item = items[i];
		size_t to = i;

		for (; to && items[to - 1].key > item.key; to--)
			items[to] = items[to - 1];
		items[to] = item;
	}
}

static void sort_by_digit(struct sort_item *to, const struct sort_item *from, size_t count,
			  unsigned shift)
{
	size_t next[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[1 + (from[i].key >> shift) % DIGITS]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void radix_sort(struct sort_item *items, size_t count)
{
	uint64_t differing = 0;
	bool in_order = true;

	for (size_t i = 1; i < count; i++) {
		differing |= items[i].key ^ items[0].key;
		in_order &= items[i - 1].key <= items[i].key;
	}
	if (in_order)
		return;
	if (count <= FEW_ITEMS) {
		sort_by_insertion(items, count);
		return;
	}
	struct sort_item *spare = xreallocarray(NULL, count, sizeof(*spare)), *from = items;

	/* Bits that are the same in all keys need no pass. */
	while (differing) {
		unsigned shift = (unsigned)__builtin_ctzll(differing);
		struct sort_item *to = from == items ? spare : items;

		sort_by_digit(to, from, count, shift);
		differing &= ~((uint64_t)(DIGITS - 1) << shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
	free(spare);
}
