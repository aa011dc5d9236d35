/* The blocks that have been walked, and their edges. etm4/fast_path.c explains it all. */
#ifndef CS_FLOW_BLOCK_CACHE_H
#define CS_FLOW_BLOCK_CACHE_H
#include "cs/flow/walk.h"

/* What `next` holds when it is not a block. */
enum {
	EDGE_UNLINKED,
	EDGE_NEEDS_TARGET, /* a taken indirect branch that pushes nothing on a return stack */
	EDGE_FIRST = 4,
};

/* This is small, to keep a large program in the CPU's cache. The edge's entry lies apart. */
struct block_edge {
	uint32_t next; /* the link */
	uint32_t mark; /* a table's stamp in the high half, and an entry number in the low */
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
	BLOCK_CACHE_OTHERS_MAX = 1 << 16,
	BLOCK_CACHE_EDGES_ROOM = 1 << BLOCK_CACHE_NUMBER_BITS,
	/* The cache is emptied between packets, so it keeps room for all that one can add. */
	BLOCK_CACHE_EDGES_MAX = BLOCK_CACHE_EDGES_ROOM - 4096,
	BLOCK_CACHE_EDGES_USUAL = (1 << 18) - 4096,
};

/* The unit's options that change a block. In a key they lie above the instruction set. */
enum { BLOCK_CACHE_RETURN_STACK = 0x4, BLOCK_CACHE_WAITS_ARE_WAYPOINTS = 0x8 };

struct block_bounds {
	uint64_t least, most;
};

struct block_cache {
	struct code_view view;
	struct block_edge *edges;
	struct flow_entry *entries; /* one for each edge */
	uint32_t edge_count, edges_max;
	uint32_t spare; /* the unused half of a pair of edges, or 0 */

	uint64_t resets;

	/* The bounds of all entries, which tell how wide a table's columns must be. */
	struct block_bounds addresses, offs, insns;

	HASH_MAP(struct block_cache_slot) by_address;

	/* The entries that belong to no block, such as gaps and exceptions, and their edges. */
	struct keyset others;
	VEC(uint32_t) other_edges;

	bool links_only_branches;	   /* an E that is no taken branch gets no link */
	uint32_t options;		   /* those of the unit being decoded */
	uint64_t front[BLOCK_CACHE_FRONT]; /* each is a tag above a block's number */
};

void block_cache_init(struct block_cache *b);
/* Empties the cache, and points it at a machine. Call this before its first use. */
void block_cache_reset(struct block_cache *b, struct machine *machine);
void block_cache_free(struct block_cache *b);

/* Whether it is time for a reset, to bound the memory. */
static inline bool block_cache_full(const struct block_cache *b)
{
	return b->edge_count > b->edges_max || b->other_edges.len > BLOCK_CACHE_OTHERS_MAX ||
	       keyset_count(&b->view.regions) > CODE_VIEW_REGIONS_MAX;
}

/* False for a block that runs into the next region. That depends on the view, so it is used once.
 */
bool block_cache_keeps(const struct block_cache *b, uint32_t block);

/* Returns the block after an edge, and links it if that is safe. Not for an indirect branch. */
uint32_t block_cache_follow(struct block_cache *b, uint32_t edge);

/* Each returns an edge for any entry, which is never linked. The first always makes a new one. */
uint32_t block_cache_add(struct block_cache *b, const struct flow_entry *entry);
uint32_t block_cache_intern(struct block_cache *b, const struct flow_entry *entry);

/* Gives the entry a target, which is looked up in the current view. */
void block_cache_set_target(struct block_cache *b, struct flow_entry *entry, uint64_t target);

/* The region that the view was last asked about, in the form that a look into `front` needs. */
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

/* The key, and those bits of the offset that the place in `front` does not tell. */
static inline uint64_t block_cache_tag(const struct block_cache_window *w, uint64_t address)
{
	uint64_t offset = address - w->first;

	return w->key | (offset >> 14 & ~UINT64_C(3)) | (offset & 3);
}

/* Returns the block at an address if the front cache has it, and else 0. */
static inline uint32_t block_cache_in_front(const struct block_cache *b,
					    const struct block_cache_window *w, uint64_t address)
{
	uint64_t known = b->front[(address - w->first) / 4 % BLOCK_CACHE_FRONT];

	if (UNLIKELY(address - w->first >= w->size ||
		     known >> BLOCK_CACHE_NUMBER_BITS != block_cache_tag(w, address)))
		return 0;
	return (uint32_t)bits(known, BLOCK_CACHE_NUMBER_BITS - 1, 0);
}

/* Returns the block at any address. If it cannot be walked, walk_failed holds for its entries. */
uint32_t block_cache_at(struct block_cache *b, uint64_t address, enum isa isa);
/* The same for a caller that keeps the answer, and to which `front` would only add a cache miss. */
uint32_t block_cache_at_seldom(struct block_cache *b, uint64_t address, enum isa isa);

/*
 * The same for a loop over A64 code, which keeps the windows of the last two regions: programs go
 * back and forth between themselves and a library. Both must be made anew if the view changes.
 */
__attribute__((always_inline)) static inline uint32_t
block_cache_at_a64(struct block_cache *b, struct block_cache_window *window,
		   struct block_cache_window *other, uint64_t address)
{
	uint32_t block = block_cache_in_front(b, window, address);

	if (LIKELY(block))
		return block;
	if (address - window->first >= window->size) {
		struct block_cache_window left = *window;

		*window = *other;
		*other = left;
		if ((block = block_cache_in_front(b, window, address)))
			return block;
	}
	block = block_cache_at(b, address, ISA_A64);
	*window = block_cache_window(b, ISA_A64);
	return block;
}
#endif
