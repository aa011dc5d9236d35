/*
 * Sums counts by key. A large program has a million edges, so unlike a keyset this keeps a key and
 * its sum in one cache line, and fetches that line well before it is needed.
 */
#ifndef ANALYSIS_PROFILE_COUNTER_H
#define ANALYSIS_PROFILE_COUNTER_H
#include "base/mem.h"

enum { COUNTER_QUEUE = 16 };

struct edge_count_key {
	uint32_t binary, kind; /* the kind is below 2^16 */
	uint64_t from, to;
};

struct counted {
	uint64_t from, to, count;
	uint32_t binary;
	uint16_t kind;
	bool used;
};

/* All zeros is empty. */
struct counter {
	struct counted *slots;
	size_t slot_count, used;
	struct counted queue[COUNTER_QUEUE];
	size_t queued; /* in all */
};

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

void counter_add(struct counter *c, struct edge_count_key key, uint64_t count);
/* Makes the slots that are `used` hold all that was added. */
void counter_settle(struct counter *c);
void counter_free(struct counter *c);
#endif
