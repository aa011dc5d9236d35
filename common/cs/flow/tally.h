/*
 * Counts how often each range ran, in place of writing a row each time. etm4/count_path.c feeds it.
 *
 * What it counts are STRETCHES. A stretch begins at a block, its HEAD, goes on through branches
 * that were not taken, and ends with the edge of one that was. The links of the block cache lead
 * from the head to that edge, so the two numbers stand for all its rows.
 *
 * A WALK is a series of atoms that starts at some block. Programs repeat the same few, so a cache
 * has the recent ones, each with where it ends and how often it came. Only when a walk leaves the
 * cache is it taken apart into stretches.
 *
 * Both are packed into 64-bit ITEMS.
 */
#ifndef CS_FLOW_TALLY_H
#define CS_FLOW_TALLY_H
#include "cs/flow/row_buffer.h"

enum {
	TALLY_BITS = 18,
	TALLY_THREADS_MAX = 512,
	TALLY_STRETCHES_MAX = 3 << 18,
	TALLY_WALK_ATOMS = 26,
	TALLY_WALK_BITS = 15,
};

_Static_assert(BLOCK_CACHE_EDGES_ROOM <= 1 << TALLY_BITS, "an edge's number must fit");

#define TALLY_IS_WALK (UINT64_C(1) << 63)

/* `target` is the block that an indirect branch went to, or 0. */
static inline uint64_t tally_stretch(uint32_t head, uint32_t edge, uint32_t target)
{
	return head | (uint64_t)edge << TALLY_BITS | (uint64_t)target << 2 * TALLY_BITS;
}

/* `atoms` has the first in bit 0, and a 1 above the last. */
static inline uint64_t tally_walk(uint32_t head, uint32_t block, uint32_t atoms)
{
	return tally_stretch(head, block, atoms) | TALLY_IS_WALK;
}

static inline uint32_t tally_edge(uint64_t item)
{
	return (uint32_t)bits(item, 2 * TALLY_BITS - 1, TALLY_BITS);
}

struct tally_slot {
	uint64_t item, count;
};

struct tally_walk {
	uint64_t item, count;
	uint32_t head, block; /* at its end */
	uint32_t thread;
	uint32_t spare; /* 1 if the indirect branch of that block comes next */
};

/* All zeros is empty. */
struct tally {
	HASH_MAP(struct tally_slot) counts;
	struct tally_walk *walks;
	struct keyset threads;
	uint32_t thread; /* the current one's number */
	struct table *table;
	struct entry_columns *columns;
};

struct flow;

/* Call it before the rest, and whenever the thread may have changed. */
void tally_start(struct flow *f);

static inline struct tally_walk *tally_walk_slot(struct tally_walk *walks, uint64_t item)
{
	return &walks[item * 0x9e3779b97f4a7c15 >> (64 - TALLY_WALK_BITS)];
}

/* Counts the stretches of a walk. -1 undoes one that was counted in the cache. */
void tally_add_walk(struct flow *f, uint64_t item, uint32_t thread, uint64_t count);
/* Counts the stretches among the items, and not the walks. It overwrites the items. */
void tally_add(struct flow *f, uint64_t *items, size_t count);

/* Whether it ends in a jump to another mapping. Only the row after it would tell where that led. */
bool tally_leaves_region(const struct flow *f, uint64_t item);
/* Gives an item rows in the row buffer, in place of counting it. */
void tally_skip(struct flow *f, uint64_t item);
/* The same for the rows from a head up to a block, whose stretch has not ended. */
void tally_skip_open(struct flow *f, uint32_t head, uint32_t block);

/* Whether it is time to write it, to bound the memory. */
static inline bool tally_is_full(const struct tally *t)
{
	return t->counts.used > TALLY_STRETCHES_MAX ||
	       keyset_count(&t->threads) == TALLY_THREADS_MAX;
}

/* Writes the counts as rows, and empties it. The row buffer must be empty. */
void tally_write(struct flow *f);
void tally_free(struct tally *t);
#endif
