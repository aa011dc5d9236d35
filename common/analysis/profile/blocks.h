/*
 * The distinct ranges in flow rows, and all of their counts that do not depend on the order of
 * rows.
 */
#ifndef ANALYSIS_PROFILE_BLOCKS_H
#define ANALYSIS_PROFILE_BLOCKS_H
#include "analysis/profile/profile.h"

/* Places in binaries are numbered from FIRST_PLACE, and the numbers below it mean: */
enum {
	NO_START,    /* the row is no range in a binary, and parts those around it */
	PASSED_OVER, /* the row says nothing about the path */
	ENDS,	     /* the range ends the chain that it is in */
	LEAVES,	     /* and its branch may have gone to another binary */
	FIRST_PLACE,
};

struct code_location {
	uint64_t binary, off;
};

enum block_flag {
	BLOCK_TAKEN = 1,
	BLOCK_NOT_TAKEN = 2,
	BLOCK_CONDITIONAL = 4,
	BLOCK_MAY_LOOP = 8, /* its branch is no call or return, and goes through no register */
	BLOCK_LEAVES = 16,
};

/* A range, whatever its target. It has no padding, as it is a key. */
struct profile_block_key {
	uint64_t first, last, end;
	uint32_t binary, flags;
};

struct profile_block {
	struct profile_block_key key;
	uint32_t start, next; /* places */
	uint64_t runs;
	/*
	 * Most branches have one target. The profile counts the edges to any others as they come.
	 */
	uint64_t target, target_runs;
};

/* What a loop over rows needs of a block. */
struct profile_step {
	uint32_t start, next;
	uint32_t block;
};

enum { RECENT_BLOCKS = 1 << 18 };

/* All zeros but `profile` is empty. */
struct profile_blocks {
	struct profile *profile;
	VEC(struct profile_block) all;

	struct keyset places, keys;
	uint32_t recent[RECENT_BLOCKS]; /* a block at each offset, to spare most searches */
};

/* Counts a flow table, whose row i is step `(*step_of_row)[i]`. The arrays are in its arena. */
const struct profile_step *profile_blocks_count(struct profile_blocks *b, struct table *t,
						const uint16_t **step_of_row);
const struct code_location *profile_blocks_place(const struct profile_blocks *b, uint32_t number);
/* Gives the profile the counts that are still held here, and frees the blocks. */
void profile_blocks_finish(struct profile_blocks *b);
#endif
