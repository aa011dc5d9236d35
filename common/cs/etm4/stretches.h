/*
 * The graph that `cs-decode --for-stacks` walks. Most branches are not taken, and a stack does not
 * care about those. So each row is a STRETCH: the ranges from some block up to the next branch that
 * is taken. The stretches that start at one block form its HEAD, an array in which the number of Ns
 * before the E is the index:
 *
 *     code                    link  atoms   row            next
 *     f: cbz x0, g            8     E       f to g         the head of g
 *        tbz x0, 3, h         9     N E     f to h         not met yet
 *        ret                  10    N N E   f to the ret   needs a target
 *
 * A stretch is CUT at a timestamp, so that each instruction keeps its time, and where it has as
 * many Ns as its head has links. Each link has a twin for that, whose last atom is an N.
 *
 * A link has a mark, as an edge has (fast_path.c), and its row has an edge in the block cache. All
 * that the inner loop reads is dense, because a cache miss costs as much as dozens of rows.
 */
#ifndef CS_ETM4_STRETCHES_H
#define CS_ETM4_STRETCHES_H
#include "cs/flow/block_cache.h"

enum {
	STRETCH_RANGES_MAX = 7,
	STRETCH_CUT = 1 << 19, /* add this to a link's number for its twin's */
	STRETCH_HEAD_BITS = 22,
};

/* A head is the number of its first link, times 8, plus their count. These two are none. */
enum { HEAD_UNKNOWN, HEAD_NEEDS_TARGET, HEAD_LEAST = 8 };

/* Where the addresses of one region lie among the keys of `targets`. */
struct stretch_window {
	uint64_t first, size, key;
};

enum { STRETCH_STRIDE_ROWS = 8, STRETCH_STRIDES = 256 };

/* What that many Es did at one head, in one table. Loops take them in one step. */
struct stretch_stride {
	uint32_t from, to, first_mark;
	uint16_t index[STRETCH_STRIDE_ROWS]; /* the entry of each row */
};

/* All zeros is empty. */
struct stretches {
	struct block_edge *links; /* `next` is a head */
	uint32_t *edges;	  /* of each link's row */
	uint32_t *blocks;	  /* for the first link of each head */
	uint32_t count;		  /* of links, without their twins */

	VEC(uint32_t) heads;	    /* by half a block's number, or HEAD_UNKNOWN */
	HASH_MAP(uint64_t) targets; /* of indirect branches: each is a key above a head */
	VEC(uint64_t) region_keys;  /* that of each region's first address, or 0 */
	uint64_t next_key;
	struct stretch_stride strides[STRETCH_STRIDES];

	/* All is forgotten when these change, or the marks wrap. */
	uint64_t resets;
	uint32_t options, first_mark;
};

void stretches_free(struct stretches *s);
/* Call it before each use. `first_mark` is the current table's. */
void stretches_prepare(struct stretches *s, const struct block_cache *b, uint32_t first_mark);
/* If so, it is time to return to the engine's main loop, which makes room. */
bool stretches_full(const struct stretches *s, const struct block_cache *b);

uint32_t stretches_head_of(struct stretches *s, struct block_cache *b, uint32_t block);
/* Fills in a link of this head, or a twin. Its `next` stays unknown if only the plain path will do.
 */
void stretches_learn(struct stretches *s, struct block_cache *b, uint32_t head, uint32_t link);

/* The head at any address. `w` has the windows of the last two regions, or zeros. */
uint32_t stretches_head_at(struct stretches *s, struct block_cache *b, struct stretch_window w[2],
			   uint64_t address);

/* The slot of `targets` for an address in the window. It is 0 if the address is new. */
static inline uint64_t *stretches_slot(const struct stretches *s, const struct stretch_window *w,
				       uint64_t address)
{
	uint64_t key = w->key + (address - w->first);

	return HASH_MAP_FIND(slot, &s->targets, hash_u64(key),
			     LIKELY(*slot >> STRETCH_HEAD_BITS == key) || !*slot);
}

/* The head at an address, if that is in the window and was met before. Else HEAD_UNKNOWN. */
static inline uint32_t stretches_known_head(const struct stretches *s,
					    const struct stretch_window *w, uint64_t address)
{
	if (UNLIKELY(address - w->first >= w->size))
		return HEAD_UNKNOWN;
	return (uint32_t)bits(*stretches_slot(s, w, address), STRETCH_HEAD_BITS - 1, 0);
}
#endif
