/*
 * Counts how often each range ran, in place of writing a row each time. etm4/count_path.c counts
 * sequences (sequence_cache.h), and this takes each apart once, when the cache is emptied.
 *
 * The parts are single edges, or where paths are kept STRETCHES. A stretch begins at a block, its
 * HEAD, goes on through branches that were not taken, and ends with the edge of one that was. The
 * links of the block cache lead from the head to that edge, so the two numbers stand for all its
 * rows. A stretch belongs to the sequence that it ends in. Without paths, the head is the block.
 */
#ifndef CS_FLOW_TALLY_H
#define CS_FLOW_TALLY_H
#include "cs/flow/row_buffer.h"
#include "cs/flow/sequence_cache.h"
#include "cs/flow/target_counts.h"

enum {
	TALLY_BITS = BLOCK_CACHE_NUMBER_BITS,
	TALLY_THREADS_MAX = SEQUENCE_THREAD + 1,
	TALLY_ITEMS_MAX = 3 << 18,
	TALLY_STEPS_MAX = 1 << 30,
};

/* An ITEM is a stretch of one thread. A single edge has the head 0. */
static inline uint64_t tally_item(uint32_t thread, uint32_t head, uint32_t edge)
{
	return ((uint64_t)thread << TALLY_BITS | edge) << TALLY_BITS | head;
}

static inline uint32_t tally_head(uint64_t item)
{
	return (uint32_t)bits(item, TALLY_BITS - 1, 0);
}

static inline uint32_t tally_edge(uint64_t item)
{
	return tally_head(item >> TALLY_BITS);
}

static inline uint32_t tally_thread(uint64_t item)
{
	return (uint32_t)(item >> 2 * TALLY_BITS);
}

struct tally_slot {
	uint64_t item, count;
};

/* All zeros is empty. */
struct tally {
	struct sequence_cache sequences;
	uint32_t steps; /* no sequence has a higher count */
	/*
	 * By edge, the runs of the single edge in thread 0. With paths, those of the first stretch
	 * that ended with it; the place before, of an edge that ends none, has that item.
	 */
	uint64_t *runs;
	HASH_MAP(struct tally_slot) counts; /* of the other items */
	struct target_counts targets;
	struct keyset threads;
	uint32_t thread; /* the current one's number */
	struct table *table;
	struct entry_columns *columns;
};

struct flow;

/* Call it before the rest, and whenever the thread may have changed. `atoms` is for sequences. */
void tally_start(struct flow *f, const uint32_t *atoms);

/* Whether tally_start must take the sequences apart before more are counted. */
static inline bool tally_needs_start(const struct tally *t)
{
	return sequence_cache_is_full(&t->sequences) || t->steps > TALLY_STEPS_MAX;
}

/*
 * Gives a sequence rows in the row buffer, in place of a count, and returns whether it has any.
 * `target` is the block that its jump went to, or 0.
 */
bool tally_skip(struct flow *f, const struct sequence *s, uint32_t target);
/* The same for the rows from a head up to a block, whose stretch has not ended. */
void tally_skip_open(struct flow *f, uint32_t head, uint32_t block);

/* Whether it is time to write it, to bound the memory. */
static inline bool tally_is_full(const struct tally *t)
{
	return t->counts.used > TALLY_ITEMS_MAX || target_counts_are_full(&t->targets) ||
	       keyset_count(&t->threads) == TALLY_THREADS_MAX;
}

/* Takes all sequences apart, and empties their cache. */
void tally_settle(struct flow *f);
/* Writes the counts as rows, and empties it. The row buffer must be empty. */
void tally_write(struct flow *f);
void tally_free(struct tally *t);
#endif
