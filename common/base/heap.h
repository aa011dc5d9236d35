/*
 * A binary heap in a VEC. `precedes(a, b)` gets pointers to two items; the item that precedes all
 * others is at[0]. These are macros, so that the comparison is inlined.
 */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H
#include "base/mem.h"

#define HEAP_PUSH(vec, precedes, ...) \
	do { \
		VEC_PUSH(vec, __VA_ARGS__); \
		size_t heap_at = (vec)->len - 1; \
		__auto_type heap_item = (vec)->at[heap_at]; \
		while (heap_at && precedes(&heap_item, &(vec)->at[(heap_at - 1) / 2])) { \
			(vec)->at[heap_at] = (vec)->at[(heap_at - 1) / 2]; \
			heap_at = (heap_at - 1) / 2; \
		} \
		(vec)->at[heap_at] = heap_item; \
	} while (0)

/* Restores the order after the first item has changed. */
#define HEAP_SETTLE(vec, precedes) \
	do { \
		__auto_type heap = (vec)->at; \
		__auto_type heap_item = heap[0]; \
		size_t heap_at = 0, heap_len = (vec)->len; \
		for (size_t heap_child; (heap_child = 2 * heap_at + 1) < heap_len;) { \
			heap_child += heap_child + 1 < heap_len && \
				      precedes(&heap[heap_child + 1], &heap[heap_child]); \
			if (!precedes(&heap[heap_child], &heap_item)) \
				break; \
			heap[heap_at] = heap[heap_child]; \
			heap_at = heap_child; \
		} \
		heap[heap_at] = heap_item; \
	} while (0)

/* Drops the first item. */
#define HEAP_POP(vec, precedes) \
	do { \
		(vec)->len--; \
		(vec)->at[0] = (vec)->at[(vec)->len]; \
		HEAP_SETTLE(vec, precedes); \
	} while (0)
#endif
