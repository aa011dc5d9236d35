#include "base/heap.h"

enum { OVERHEAD = sizeof(struct holdback_slot) + 16 };

static bool precedes(const struct holdback_slot *a, const struct holdback_slot *b)
{
	return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

void *holdback_add(struct holdback *q, uint64_t key, size_t size)
{
	struct holdback_slot slot = { key, q->arrivals++, xmalloc(size), size };
	size_t i = q->heap.len;

	VEC_PUSH(&q->heap, slot);
	for (; i && precedes(&slot, &q->heap.at[(i - 1) / 2]); i = (i - 1) / 2)
		q->heap.at[i] = q->heap.at[(i - 1) / 2];
	q->heap.at[i] = slot;
	q->bytes += size + OVERHEAD;
	return slot.item;
}

void *holdback_take(struct holdback *q, uint64_t limit)
{
	struct holdback_slot *heap = q->heap.at;

	if (!q->heap.len || heap[0].key > limit)
		return NULL;
	struct holdback_slot first = heap[0], moved = heap[--q->heap.len];
	size_t i = 0;

	for (size_t child = 1; child < q->heap.len; i = child, child = 2 * i + 1) {
		child += child + 1 < q->heap.len && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &moved))
			break;
		heap[i] = heap[child];
	}
	heap[i] = moved;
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
