#include "cs/flow/block_cache.h"

#include <assert.h>

enum { FIRST_SLOTS = 1024, FULL_PERCENT = 50 };

/* Returns the first of two new edges. */
static uint32_t add_pair(struct block_cache *b)
{
	assert(b->edge_count < BLOCK_CACHE_EDGES_ROOM);
	memset(b->edges + b->edge_count, 0, 2 * sizeof(*b->edges));
	memset(b->entries + b->edge_count, 0, 2 * sizeof(*b->entries));
	b->edge_count += 2;
	return b->edge_count - 2;
}

static void widen(struct block_bounds *e, uint64_t value)
{
	e->least = MIN(e->least, value);
	e->most = MAX(e->most, value);
}

static void widen_offs(struct block_cache *b, uint16_t region, uint64_t address)
{
	const struct code_region *r = code_view_region(&b->view, region);

	if (r->binary && r->off != UNKNOWN)
		widen(&b->offs, r->off + (address - r->first));
}

static void set_entry(struct block_cache *b, uint32_t edge, struct flow_entry s)
{
	b->entries[edge] = s;
	if (s.region) {
		widen(&b->addresses, s.start);
		widen(&b->addresses, flow_entry_end(&s));
	}
	if (s.flags & ENTRY_HAS_TARGET)
		widen(&b->addresses, s.target);
	widen_offs(b, s.region, s.start);
	widen_offs(b, s.target_region, s.target);
	widen(&b->insns, s.insns);
}

static size_t hash_of(uint64_t address, uint32_t key)
{
	return hash_u64(address + ((uint64_t)key << 28));
}

static void reserve_slot(struct block_cache *b)
{
	HASH_MAP_RESERVE(slot, &b->by_address, FIRST_SLOTS, FULL_PERCENT, slot->block,
			 hash_of(slot->address, slot->key));
}

void block_cache_init(struct block_cache *b)
{
	memset(b, 0, offsetof(struct block_cache, front));
	code_view_init(&b->view);
	b->edges_max = BLOCK_CACHE_EDGES_USUAL;
	b->edges = xmalloc(BLOCK_CACHE_EDGES_ROOM * sizeof(*b->edges));
	/* With each pair in one cache line, a table touches half as many. */
	b->entries = aligned_alloc(2 * sizeof(*b->entries),
				   BLOCK_CACHE_EDGES_ROOM * sizeof(*b->entries));
	if (!b->entries)
		out_of_memory();
}

void block_cache_reset(struct block_cache *b, struct machine *machine)
{
	code_view_reset(&b->view, machine);
	b->resets++;
	b->other_edges.len = b->edge_count = b->spare = 0;
	b->addresses = b->offs = (struct block_bounds){ UINT64_MAX, 0 };
	b->insns = (struct block_bounds){ 0, 0 };
	while (b->edge_count < EDGE_FIRST)
		add_pair(b);
	HASH_MAP_FREE(&b->by_address);
	reserve_slot(b);
	memset(b->front, 0, sizeof(b->front));
	keyset_clear(&b->others);
}

void block_cache_free(struct block_cache *b)
{
	code_view_free(&b->view);
	free(b->edges);
	free(b->entries);
	VEC_FREE(&b->other_edges);
	keyset_free(&b->others);
	HASH_MAP_FREE(&b->by_address);
}

static struct block_cache_slot *slot_for(const struct block_cache *b, uint64_t address,
					 uint32_t key)
{
	return HASH_MAP_FIND(slot, &b->by_address, hash_of(address, key),
			     (slot->address == address && slot->key == key) || !slot->block);
}

static bool in_region(const struct block_cache *b, uint16_t number, uint64_t address)
{
	const struct code_region *r = code_view_region(&b->view, number);

	return address >= r->first && address <= r->last;
}

bool block_cache_keeps(const struct block_cache *b, uint32_t block)
{
	const struct flow_entry *s = &b->entries[block];

	return in_region(b, s->region, flow_entry_end(s) - !walk_failed(s));
}

void block_cache_set_target(struct block_cache *b, struct flow_entry *entry, uint64_t target)
{
	entry->target = target;
	entry->flags |= ENTRY_HAS_TARGET;
	entry->target_region = code_view_find(&b->view, target);
}

static uint32_t add_block(struct block_cache *b, uint64_t address, uint32_t key)
{
	enum isa isa = (enum isa)(key & ENTRY_ISA);
	bool waits = key & BLOCK_CACHE_WAITS_ARE_WAYPOINTS;
	struct walk w =
		walk_code(&b->view, address, isa,
			  (struct walk_goal){ .at_waypoint = true, .waits_are_waypoints = waits });
	struct flow_entry taken = walk_outcome(&w, true);
	uint32_t block = add_pair(b);

	if (w.last.indirect &&
	    !(b->options & BLOCK_CACHE_RETURN_STACK && w.last.branch == BRANCH_CALL))
		b->edges[block + 1].next = EDGE_NEEDS_TARGET;
	else if (w.last.branch && !w.last.indirect && in_region(b, w.range.region, w.last.target))
		taken.target_region = w.range.region;
	set_entry(b, block, walk_outcome(&w, false));
	set_entry(b, block + 1, taken);
	if (!block_cache_keeps(b, block))
		return block;
	*slot_for(b, address, key) = (struct block_cache_slot){ address, key, block };
	b->by_address.used++;
	reserve_slot(b);
	return block;
}

uint32_t block_cache_at(struct block_cache *b, uint64_t address, enum isa isa)
{
	code_view_find(&b->view, address);
	const struct block_cache_window window = block_cache_window(b, isa);
	uint32_t key = (uint32_t)(window.key >> BLOCK_CACHE_KEY_SHIFT),
		 block = block_cache_in_front(b, &window, address);

	if (block)
		return block;
	block = slot_for(b, address, key)->block;
	if (!block)
		return add_block(b, address, key);
	if (window.size)
		b->front[(address - window.first) / 4 % BLOCK_CACHE_FRONT] =
			block_cache_tag(&window, address) << BLOCK_CACHE_NUMBER_BITS | block;
	return block;
}

uint32_t block_cache_at_seldom(struct block_cache *b, uint64_t address, enum isa isa)
{
	code_view_find(&b->view, address);
	uint32_t key = (uint32_t)(block_cache_window(b, isa).key >> BLOCK_CACHE_KEY_SHIFT);
	uint32_t block = slot_for(b, address, key)->block;

	return block ? block : add_block(b, address, key);
}

uint32_t block_cache_follow(struct block_cache *b, uint32_t edge)
{
	const struct flow_entry s = b->entries[edge];
	bool taken = s.flags & ENTRY_TAKEN;
	uint64_t address = taken ? s.target : flow_entry_end(&s);
	uint32_t next = b->edges[edge].next;

	if (next >= EDGE_FIRST)
		return next;
	next = block_cache_at_seldom(b, address, flow_entry_next_isa(&s));
	bool pushes = b->options & BLOCK_CACHE_RETURN_STACK && taken && s.branch == BRANCH_CALL;

	if (b->links_only_branches && edge % 2 && !taken)
		return next;
	if (!pushes && in_region(b, s.region, address) && block_cache_keeps(b, next))
		b->edges[edge].next = next;
	return next;
}

uint32_t block_cache_add(struct block_cache *b, const struct flow_entry *entry)
{
	uint32_t edge = b->spare ? b->spare : add_pair(b);

	b->spare = b->spare ? 0 : edge + 1;
	set_entry(b, edge, *entry);
	return edge;
}

uint32_t block_cache_intern(struct block_cache *b, const struct flow_entry *entry)
{
	bool added;
	uint32_t number = keyset_add(&b->others, entry, sizeof(*entry), &added);

	if (added)
		VEC_PUSH(&b->other_edges, block_cache_add(b, entry));
	return b->other_edges.at[number];
}
