#ifndef ANALYSIS_DIVERGE_INTERNAL_H
#define ANALYSIS_DIVERGE_INTERNAL_H
#include "analysis/diverge/diverge.h"
#include "base/spill.h"

/* Instructions of one function that follow each other in memory, and ran so. */
struct stretch {
	uint32_t name;	   /* the function's, as a number that both runs share; or STRETCH_GAP */
	uint32_t function; /* of this run, which may have several of one name */
	uint32_t offset, size;
	uint32_t insns, last_size;
};

#define STRETCH_GAP UINT32_MAX

/* route.c: a list of stretches that is mostly on disk. */

struct route_store {
	struct spill spill;
	bool failed; /* then all that is read is a gap */
	struct error failure;
};

/* Set `store`, and zero the rest. */
struct route {
	struct route_store *store;
	uint64_t len;
	VEC(uint64_t) pages; /* where the full ones are in the store */
	VEC(struct stretch) tail, loaded;
	uint64_t loaded_page;
};

void route_add(struct route *r, struct stretch s);
/* The one that was added last, which may be changed. NULL if there is none. */
static inline struct stretch *route_last(struct route *r)
{
	return r->len ? &r->tail.at[r->tail.len - 1] : NULL;
}
struct stretch route_at(struct route *r, uint64_t number);
/* Frees what reading took. */
void route_rest(struct route *r);
void route_free(struct route *r);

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
