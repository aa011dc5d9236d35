#ifndef ANALYSIS_DIVERGE_INTERNAL_H
#define ANALYSIS_DIVERGE_INTERNAL_H
#include "analysis/diverge/diverge.h"
#include "base/page_queue.h"

/* Instructions of one function that follow each other in memory, and ran so. */
struct stretch {
	uint32_t name;	   /* the function's, as a number that both runs share; or STRETCH_GAP */
	uint32_t function; /* of this run, which may have several of one name */
	uint32_t offset, size;
	uint32_t insns, last_size;
};

#define STRETCH_GAP UINT32_MAX

/* A list of stretches. If its store fails, all that is read is a gap. */
struct route {
	struct page_queue queue;
	uint64_t len;
};

static inline void route_add(struct route *r, struct stretch s)
{
	page_queue_add(&r->queue, &s, sizeof(s));
	r->len++;
}

/* The one that was added last, which may be changed. NULL if there is none. */
static inline struct stretch *route_last(struct route *r)
{
	const struct buf *tail = &r->queue.tail;

	return tail->len ? (struct stretch *)(void *)(tail->at + tail->len) - 1 : NULL;
}

static inline struct stretch route_at(struct route *r, uint64_t number)
{
	const struct stretch *s =
		r->queue.store->failed ? NULL : page_queue_at(&r->queue, number, sizeof(*s));

	return s ? *s : (struct stretch){ .name = STRETCH_GAP };
}

/* compare.c */

struct comparison {
	bool parts;
	uint64_t at[2];	       /* the first stretch of each that differs */
	uint64_t shared, gaps; /* as in struct divergence */
	uint64_t uncompared;
	uint64_t insns_of_second; /* in its route, up to the last that is shared */
	struct stretch last;	/* the shared part of the last stretch; its `insns` are 0 if none */
	struct stretch next[2]; /* where each goes on; a gap if it ends */
};

struct comparison routes_compare(struct route *first, struct route *second);
#endif
