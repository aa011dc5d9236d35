/*
 * Stacks as values. A chain is a stack, read from the top down, and is named by a number. Equal
 * chains have equal numbers, and share their lower links.
 *
 * Where it is not known which of several stacks is meant, the chain forks:
 *
 *	yield -> wait -> read_block -> reader -> FIRST
 *			 |
 *			 write_block -> writer -> FIRST
 *
 * Here `wait` was called by read_block or by write_block. The part above the first fork is certain.
 * A later return to write_block narrows the chain to the lower branch.
 */
#ifndef ANALYSIS_CALLS_CHAINS_INTERNAL_H
#define ANALYSIS_CALLS_CHAINS_INTERNAL_H
#include "analysis/calls/calls.h"

#define CHAIN_NONE KEYSET_NONE

/* The chains of no frames, with which all others end. */
enum {
	CHAIN_FIRST,   /* the frame above is the first of its fiber */
	CHAIN_UNSEEN,  /* it was called before the trace began */
	CHAIN_UNKNOWN, /* its caller was seen, but cannot be told from others */
	CHAIN_ENDS,
};

/* One frame. A place is a number that chain_place gave. */
struct chain_link {
	uint32_t place;	  /* where the frame goes on once its callee returns */
	uint32_t landing; /* the place to which its setjmp returned, or CHAIN_NONE */
	uint32_t below;
	uint32_t other; /* the next branch of a fork, or CHAIN_NONE */
	uint32_t depth; /* of the deepest branch */
	uint32_t end;	/* with which its certain part ends: CHAIN_UNKNOWN if it forks */
	uint32_t forks; /* whether there is a fork here or further down */
};

struct chains {
	struct keyset places, links, pairs;
	VEC(uint32_t) merged; /* for each of `pairs` */
	VEC(struct chain_link) scratch;
};

void chains_init(struct chains *c);
void chains_free(struct chains *c);

uint32_t chain_place(struct chains *c, const struct call_scope *scope, uint64_t address,
		     uint64_t off);

static inline const struct call_place *chain_place_at(const struct chains *c, uint32_t place)
{
	return keyset_key(&c->places, place);
}

static inline const struct chain_link *chain_link(const struct chains *c, uint32_t chain)
{
	return keyset_key(&c->links, chain);
}

static inline uint64_t chain_address(const struct chains *c, uint32_t chain)
{
	return chain_place_at(c, chain_link(c, chain)->place)->address;
}

/* Whether there is a top frame, and no doubt about it. */
static inline bool chain_has_top(const struct chains *c, uint32_t chain)
{
	return chain >= CHAIN_ENDS && chain_link(c, chain)->other == CHAIN_NONE;
}

uint32_t chain_push(struct chains *c, uint32_t place, uint32_t landing, uint32_t below);
/* The chain without its top `count` frames. It stops early at a fork or at the end. */
uint32_t chain_below(const struct chains *c, uint32_t chain, uint32_t count);
/* The frames of `upper` down to its first fork, on top of `lower`. Or only `count` of them. */
uint32_t chain_join(struct chains *c, uint32_t upper, uint32_t lower);
uint32_t chain_join_top(struct chains *c, uint32_t upper, uint32_t count, uint32_t lower);
/* The part above the first fork, on top of CHAIN_UNKNOWN. */
uint32_t chain_certain(struct chains *c, uint32_t chain);
/* The chain that stands for both. */
uint32_t chain_either(struct chains *c, uint32_t a, uint32_t b);

/*
 * `returns` is a chain with no forks: the places that control returned to, one after the other.
 * Tells how many of them `chain` holds, or -1 if it contradicts them. CHAIN_UNKNOWN holds any.
 */
int64_t chain_explains(const struct chains *c, uint32_t chain, uint32_t returns);
/* The branches that agree with `returns`, with any callers that only `returns` knows. */
uint32_t chain_narrow(struct chains *c, uint32_t chain, uint32_t returns);
#endif
