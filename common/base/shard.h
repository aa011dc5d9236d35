/* Deals the fragments of a capture out to shards. All shards see the same ones, and so agree. */
#ifndef BASE_SHARD_H
#define BASE_SHARD_H
#include "base/mem.h"

enum { SHARDS_MAX = 1 << 16 };

struct shard {
	uint64_t own, count; /* `own` is from 0 */
	uint64_t *load;	     /* the bytes that each has been given */
	uint64_t current;    /* which has the current fragment */
};

/* The K-th of N, from 1. Those past SHARDS_MAX get nothing. */
static inline struct shard shard_new(uint64_t k, uint64_t n)
{
	n = MIN(n, SHARDS_MAX);
	return (struct shard){ k - 1, n, xcalloc(n, sizeof(uint64_t)), 0 };
}

static inline void shard_free(struct shard *s)
{
	free(s->load);
}

/* Starts a fragment, which goes to the shard that has had least. */
static inline void shard_next_fragment(struct shard *s)
{
	enum { FRAGMENT_COST = 256 };

	s->current = 0;
	for (uint64_t i = 1; i < s->count; i++)
		if (s->load[i] < s->load[s->current])
			s->current = i;
	s->load[s->current] += FRAGMENT_COST;
}

/* Counts bytes of the current fragment, and returns whether it is this shard's. */
static inline bool shard_takes(struct shard *s, uint64_t bytes)
{
	s->load[s->current] += bytes;
	return s->current == s->own;
}
#endif
