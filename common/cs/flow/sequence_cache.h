/*
 * A SEQUENCE is up to eight atom packets, and the place in the code where they start. Programs
 * repeat the same few, so each is followed through the block cache once, and then only counted.
 *
 *	trace      95 43 | de fd f7 95 7c | d5 fc 9a .. | f9 f9 fc d5 fa fa f8 d7 | fe 90
 *	starts at          0x..10c          0x..1f0       that address              where that ended
 *	ends in            a jump           a jump        no jump                   a jump
 *
 * A JUMP is a taken indirect branch, whose target the trace states. The sequence after one is found
 * by that address and the packets' own bytes. So it does not wait for the one before it, and the
 * cache misses of many can overlap.
 */
#ifndef CS_FLOW_SEQUENCE_CACHE_H
#define CS_FLOW_SEQUENCE_CACHE_H
#include "cs/flow/block_cache.h"

enum {
	SEQUENCE_PACKETS = 8,
	SEQUENCE_ATOMS_MAX = 24 * SEQUENCE_PACKETS,
	SEQUENCE_SLOT_BITS = 18,
};

/* The bits of a key's `context`. Below them is the number of a thread. */
enum {
	SEQUENCE_THREAD = 0x1ff,
	SEQUENCE_AFTER_JUMP = 0x200,
	SEQUENCE_JUMPS = 0x400,
	SEQUENCE_OPTIONS_SHIFT = 9, /* for those of the block cache */
};

struct sequence_key {
	uint64_t from;	  /* after a jump the address; else the head (tally.h) above the block */
	uint64_t packets; /* the first is in the lowest byte, and zeros follow the last */
	uint16_t context;
};

/* Two fit a cache line. The slot is free if it has no packets. */
struct sequence {
	uint64_t from, packets;
	uint16_t context;
	uint16_t region; /* of the address after a jump; else 0 */
	uint32_t count;
	uint64_t block : BLOCK_CACHE_NUMBER_BITS; /* the first */
	uint64_t last_edge : BLOCK_CACHE_NUMBER_BITS;
	/* If it jumps, that branch's number in target_counts.h. Else the head of the next. */
	uint64_t exit : 24;
};

/* A hash map in which no sequence moves. All zeros is empty. */
struct sequence_cache {
	/* By a packet's low six bits: the count of its atoms, above 24 bits for them. */
	const uint32_t *atoms;
	struct sequence *slots;
	size_t size;	    /* a power of two */
	VEC(uint32_t) used; /* in order of arrival, which keeps neighbours in the code together */
	/* By region: the latest generation of the view that is known to have it. */
	uint64_t *seen_in;
};

/* Call it before the rest. */
void sequence_cache_open(struct sequence_cache *c, const uint32_t *atoms);
/* A cache that was full also grows, once. */
void sequence_cache_clear(struct sequence_cache *c);
void sequence_cache_free(struct sequence_cache *c);

static inline bool sequence_cache_is_full(const struct sequence_cache *c)
{
	return c->used.len >= c->size / 2;
}

/* The first of the two slots in which a sequence most likely is. */
static inline struct sequence *sequence_cache_home(const struct sequence_cache *c,
						   struct sequence_key key)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	uint64_t mix = (key.from * odd + key.packets + ((uint64_t)key.context << 32)) * odd;

	return c->slots + (mix >> (64 - SEQUENCE_SLOT_BITS) & (c->size - 2));
}

static inline bool sequence_has_key(const struct sequence *s, struct sequence_key key)
{
	return !((s->from ^ key.from) | (s->packets ^ key.packets) | (s->context ^ key.context));
}

/* Returns the sequence, or a free slot for it, or NULL if the search takes too long. */
struct sequence *sequence_cache_find(const struct sequence_cache *c, struct sequence_key key,
				     uint16_t region);
/* Fills such a slot. The cache must not be full. */
void sequence_cache_put(struct sequence_cache *c, struct sequence *slot, struct sequence s);

/*
 * Gives the edge of each atom, and returns how many there are. It makes the links that the plain
 * path would. If one cannot be made, it stops after that edge, whose `next` is then no block.
 */
size_t sequence_follow(const struct sequence_cache *c, struct block_cache *b, uint32_t block,
		       uint64_t packets, uint32_t edges[SEQUENCE_ATOMS_MAX]);
size_t sequence_atoms(const struct sequence_cache *c, uint64_t packets);
/* How many of the packets have no atoms but the first `count`. */
unsigned sequence_whole_packets(const struct sequence_cache *c, uint64_t packets, size_t count);
#endif
