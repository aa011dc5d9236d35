/*
 * The block cache. Each basic block is walked once, and becomes two edges, side by side: the range
 * with its last instruction not taken, and taken. An edge is linked to the block that follows it,
 * so that an atom costs one step along a link. Every other distinct row is an edge too, since rows
 * name their table entry by edge.
 *
 * A link never leaves its region, so it holds in every view that has that region.
 */
#ifndef CS_FLOW_BLOCK_CACHE_H
#define CS_FLOW_BLOCK_CACHE_H
#include "cs/flow/walk.h"

/* What `next` holds when it is not a block. */
enum {
	EDGE_UNLINKED,
	EDGE_NEEDS_TARGET, /* a taken indirect branch, with nothing else to attend to */
	EDGE_FIRST = 4,
};

/* Small, to keep a large program's edges in the CPU's cache; its shape lies apart. */
struct edge {
	uint32_t next;
	uint32_t mark; /* the stamp of the last table that had it, and below that its entry there */
};

struct block_cache_slot {
	uint64_t address;
	uint32_t key; /* the region, the instruction set and the unit's options */
	uint32_t block;
};

enum {
	BLOCK_CACHE_FRONT = 32768,
	BLOCK_CACHE_NUMBER_BITS = 20,
	BLOCK_CACHE_KEY_SHIFT = 24,
	BLOCK_CACHE_EDGES_ROOM = 1 << 18,
	/* One packet adds far fewer than are left, and then the cache is emptied. */
	BLOCK_CACHE_EDGES_MAX = BLOCK_CACHE_EDGES_ROOM - 4096,
};

/* The options that change a block. They lie above its instruction set in a key. */
enum { BLOCK_CACHE_RETURN_STACK = 0x4, BLOCK_CACHE_WAITS_ARE_WAYPOINTS = 0x8 };

struct bounds {
	uint64_t least, most;
};

struct block_cache {
	struct code_view view;
	struct edge *edges;
	struct flow_entry *shapes; /* one for each edge */
	uint32_t edge_count;
	uint32_t spare; /* an edge of a pair whose other half is a single row */

	/* What all shapes lie within, so that a table's packing is known before its first entry. */
	struct bounds addresses, offs, insns;

	/* Blocks by address. */
	struct block_cache_slot *slots;
	size_t slot_mask, slots_used;
	/* The same, for those last asked for: small, so that it stays in the CPU's cache. */
	uint64_t front[BLOCK_CACHE_FRONT];
	struct keyset others;
	VEC(uint32_t) other_edges;

	uint32_t options; /* BLOCKS_, of the unit being decoded */
};

/* Starts a cache that is all zeros, or empties one. */
void block_cache_reset(struct block_cache *b, struct machine *machine);
void block_cache_free(struct block_cache *b);
/* Whether it is time for a reset, to bound the memory. */
bool block_cache_full(const struct block_cache *b);

/* Returns the block after an edge that is no taken indirect branch, and links it if safe. */
uint32_t block_cache_follow(struct block_cache *b, uint32_t edge);

/* The edge for any shape. It is never linked. */
uint32_t block_cache_intern(struct block_cache *b, const struct flow_entry *shape);

/* Gives the shape a target, which is looked up in the current view. */
void block_cache_aim(struct block_cache *b, struct flow_entry *shape, uint64_t target);

/* The region that the view was last asked about, as a hot loop needs it to look into `front`. */
struct block_cache_window {
	uint64_t first, size; /* the size is 0 if the region is too large for a tag */
	uint64_t key;	      /* as in a slot, and shifted to its place in a tag */
};

static inline struct block_cache_window block_cache_window(const struct block_cache *b,
							   enum isa isa)
{
	const struct code_view_span *recent = b->view.recent;
	uint64_t span = recent->last - recent->first;

	return (struct block_cache_window){ recent->first,
					    span >> (BLOCK_CACHE_KEY_SHIFT + 14) ? 0 : span + 1,
					    ((uint64_t)recent->region << 4 | b->options | isa)
						    << BLOCK_CACHE_KEY_SHIFT };
}

/* With the place in `front`, this tells any two addresses of a window apart. */
static inline uint64_t block_cache_tag(const struct block_cache_window *w, uint64_t address)
{
	uint64_t offset = address - w->first;

	return w->key | (offset >> 14 & ~UINT64_C(3)) | (offset & 3);
}

/* The block at an address if it is at hand, and else 0. */
static inline uint32_t block_cache_in_front(const struct block_cache *b,
					    const struct block_cache_window *w, uint64_t address)
{
	uint64_t known = b->front[(address - w->first) / 4 % BLOCK_CACHE_FRONT];

	if (UNLIKELY(address - w->first >= w->size ||
		     known >> BLOCK_CACHE_NUMBER_BITS != block_cache_tag(w, address)))
		return 0;
	return (uint32_t)bits(known, BLOCK_CACHE_NUMBER_BITS - 1, 0);
}

/* The block in any case. One that cannot be walked has a failed shape. */
uint32_t block_cache_at(struct block_cache *b, uint64_t address, enum isa isa);
#endif
