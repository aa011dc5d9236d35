/* Holds items back, and lets them go in the order of their keys; equal keys keep their order. */
#ifndef CAPTURE_PERF_HOLDBACK_H
#define CAPTURE_PERF_HOLDBACK_H
#include "base/error.h"
#include "base/mem.h"

struct holdback_slot {
	uint64_t key, arrival;
	void *item;
	size_t size;
};

/* All zeros is empty. */
struct holdback {
	VEC(struct holdback_slot) heap;
	uint64_t arrivals;
	size_t bytes; /* held, overhead included */
};

/* Returns room for the item, to be filled before the next call. */
void *holdback_add(struct holdback *q, uint64_t key, size_t size);
/* The first item if its key is at most `limit`, else NULL. The caller frees it. */
void *holdback_take(struct holdback *q, uint64_t limit);
void holdback_free(struct holdback *q);
#endif
