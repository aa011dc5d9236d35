#include "capture/perf/holdback.h"

#include "base/heap.h"

enum { OVERHEAD = sizeof(struct holdback_slot) + 16 };

static bool precedes(const struct holdback_slot *a, const struct holdback_slot *b)
{
	return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

void *holdback_add(struct holdback *q, uint64_t key, size_t size)
{
	struct holdback_slot slot = { key, q->arrivals++, xmalloc(size), size };

	HEAP_PUSH(&q->heap, precedes, slot);
	q->bytes += size + OVERHEAD;
	return slot.item;
}

void *holdback_take(struct holdback *q, uint64_t limit)
{
	if (!q->heap.len || q->heap.at[0].key > limit)
		return NULL;
	struct holdback_slot first = q->heap.at[0];

	HEAP_POP(&q->heap, precedes);
	q->bytes -= first.size + OVERHEAD;
	return first.item;
}

void holdback_free(struct holdback *q)
{
	VEC_EACH(slot, &q->heap)
		free(slot->item);
	VEC_FREE(&q->heap);
	q->bytes = 0;
}
