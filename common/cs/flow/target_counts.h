/*
 * How often each indirect branch went to each block. A large program has too many such pairs for a
 * hash map that stays in the CPU's cache. So a small cache sums the frequent ones, and the rest are
 * logged. A full log is sorted by branch, and summed into lists:
 *
 *	log      (b1, 40) (b0, 8) (b1, 40) (b1, 6)
 *	firsts   0        1                 3          for each branch, and one more
 *	sums     8: once  40: twice 6: once
 */
#ifndef CS_FLOW_TARGET_COUNTS_H
#define CS_FLOW_TARGET_COUNTS_H
#include "cs/flow/block_cache.h"

enum {
	TARGET_BLOCK_BITS = BLOCK_CACHE_NUMBER_BITS,
	TARGET_BRANCH_BITS = 20,
	TARGET_SUMS_MAX = 3 << 19,
};

/* It is hashed as bytes, so it has no padding. */
struct target_branch {
	uint64_t address;
	uint32_t region, thread;
};

/* All zeros is empty. */
struct target_counts {
	struct keyset branches;
	/* Items have from the lowest bit: a block, a branch, and a count. 0 is none. */
	uint64_t *recent;
	VEC(uint64_t) log;
	uint64_t *counts; /* by half a block's number; all zeros except while summing */
	VEC(uint32_t) firsts;
	VEC(uint64_t) sums, spare; /* each is a count above a block */
};

/* Numbers a branch. */
uint32_t target_counts_branch(struct target_counts *t, struct target_branch branch);

static inline uint64_t target_counts_item(uint32_t branch, uint32_t block)
{
	return (uint64_t)branch << TARGET_BLOCK_BITS | block;
}

/* Counts each once. */
void target_counts_add_items(struct target_counts *t, const uint64_t *items, size_t count);
void target_counts_add(struct target_counts *t, uint32_t branch, uint32_t block, uint64_t count);
/* Moves all counts to `sums`, and gives every branch its place in `firsts`. */
void target_counts_sum(struct target_counts *t);

static inline uint32_t target_sum_block(uint64_t sum)
{
	return (uint32_t)bits(sum, TARGET_BLOCK_BITS - 1, 0);
}

static inline uint64_t target_sum_count(uint64_t sum)
{
	return sum >> TARGET_BLOCK_BITS;
}

/* Whether it is time to empty it. There is still room for a branch of each new sequence. */
static inline bool target_counts_are_full(const struct target_counts *t)
{
	return t->sums.len > TARGET_SUMS_MAX ||
	       keyset_count(&t->branches) > 1 << (TARGET_BRANCH_BITS - 2);
}

/* Leaves it empty. */
void target_counts_free(struct target_counts *t);
#endif
