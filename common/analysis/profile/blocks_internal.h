/*
 * The distinct blocks in flow rows, with all of their counts that do not depend on the order of
 * rows. flow.c then walks the rows in order, and joins blocks into ranges.
 */
#ifndef ANALYSIS_PROFILE_BLOCKS_INTERNAL_H
#define ANALYSIS_PROFILE_BLOCKS_INTERNAL_H
#include "analysis/profile/internal.h"

/*
 * Each place where a block starts or falls through has a number, so one comparison tells whether a
 * row goes on from the one before. These numbers are no places:
 */
enum {
	NO_START,    /* as a start: the row is no block in a binary, and ends any range */
	PASSED_OVER, /* as a start: the row says nothing about the path */
	ENDS,	     /* as what comes next: the block ends in a taken branch */
	LEAVES,	     /* the same, and the target may lie in another binary */
	FIRST_PLACE,
};

struct code_location {
	uint64_t binary, off;
};

enum block_flag {
	BLOCK_TAKEN = 1,
	BLOCK_NOT_TAKEN = 2,
	BLOCK_CONDITIONAL = 4,
	BLOCK_MAY_LOOP = 8, /* it ends in a direct branch that is no call */
	BLOCK_LEAVES = 16,
};

/* What tells blocks apart; the target does not. It is hashed as bytes, so it has no padding. */
struct profile_block_key {
	uint64_t first, last, end;
	uint32_t binary, flags;
};

struct profile_block {
	struct profile_block_key key;
	uint32_t start, next; /* places */
	uint64_t runs;
	/* Most branches have one target. Edges to any other go straight to the profile. */
	uint64_t target, target_runs;
};

/* What the walk over rows needs of a block. */
struct profile_step {
	uint32_t start, next;
	uint32_t block;
};

enum { RECENT_BLOCKS = 1 << 18 };

/* All zeros is empty. */
struct profile_blocks {
	VEC(struct profile_block) all;
	struct keyset places, keys;
	uint32_t recent[RECENT_BLOCKS]; /* a cache: the latest block at each offset */
};

/* Counts a flow table, whose row i is step `(*step_of_row)[i]`. The arrays are in its arena. */
const struct profile_step *profile_blocks_count(struct profile *p, struct profile_blocks *b,
						struct table *t, const uint16_t **step_of_row);
const struct code_location *profile_blocks_place(const struct profile_blocks *b, uint32_t number);
/* These two add what is new, with no runs. */
uint32_t profile_blocks_add(struct profile_blocks *b, struct profile_block_key key);
uint32_t profile_blocks_add_place(struct profile_blocks *b, struct code_location at);
/* Gives the profile the counts that are still held here, and frees the blocks. */
void profile_blocks_finish(struct profile *p, struct profile_blocks *b);
#endif
