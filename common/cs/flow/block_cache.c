#include "cs/flow/block_cache.h"

#include <assert.h>

enum { OTHERS_MAX = 1 << 16, FIRST_SLOTS = 1024 };

/* Returns the first of two new edges. */
static uint32_t add_pair(struct block_cache *b)
{
	assert(b->edge_count < BLOCK_CACHE_EDGES_ROOM);
	memset(b->edges + b->edge_count, 0, 2 * sizeof(*b->edges));
	memset(b->shapes + b->edge_count, 0, 2 * sizeof(*b->shapes));
	b->edge_count += 2;
	return b->edge_count - 2;
}

static void stretch(struct bounds *e, uint64_t value)
{
	e->least = MIN(e->least, value);
	e->most = MAX(e->most, value);
}

static void stretch_offs(struct block_cache *b, uint16_t region, uint64_t address)
{
	const struct region *r = code_view_region(&b->view, region);

	if (r->binary && r->off != UNKNOWN)
		stretch(&b->offs, r->off + (address - r->first));
}

static void set_shape(struct block_cache *b, uint32_t edge, struct flow_entry s)
{
	b->shapes[edge] = s;
	if (s.region) {
		stretch(&b->addresses, s.start);
		stretch(&b->addresses, flow_entry_end(&s));
	}
	if (s.flags & ENTRY_HAS_TARGET)
		stretch(&b->addresses, s.target);
	stretch_offs(b, s.region, s.start);
	stretch_offs(b, s.target_region, s.target);
	stretch(&b->insns, s.insns);
}

static uint32_t add_single(struct block_cache *b, struct flow_entry shape)
{
	uint32_t edge = b->spare ? b->spare : add_pair(b);

	b->spare = b->spare ? 0 : edge + 1;
	set_shape(b, edge, shape);
	return edge;
}

void block_cache_reset(struct block_cache *b, struct machine *machine)
{
	code_view_reset(&b->view, machine);
	if (!b->edges) {
		b->edges = xmalloc(BLOCK_CACHE_EDGES_ROOM * sizeof(*b->edges));
		/* With each pair in one cache line, a table touches half as many. */
		b->shapes = aligned_alloc(2 * sizeof(*b->shapes),
					  BLOCK_CACHE_EDGES_ROOM * sizeof(*b->shapes));
		if (!b->shapes)
			out_of_memory();
	}
	b->other_edges.len = b->edge_count = b->spare = 0;
	b->addresses = b->offs = (struct bounds){ UINT64_MAX, 0 };
	b->insns = (struct bounds){ 0, 0 };
	while (b->edge_count < EDGE_FIRST)
		add_pair(b);
	free(b->slots);
	b->slots = xcalloc(FIRST_SLOTS, sizeof(*b->slots));
	b->slot_mask = FIRST_SLOTS - 1;
	b->slots_used = 0;
	memset(b->front, 0, sizeof(b->front));
	keyset_clear(&b->others);
}

void block_cache_free(struct block_cache *b)
{
	code_view_free(&b->view);
	free(b->edges);
	free(b->shapes);
	VEC_FREE(&b->other_edges);
	keyset_free(&b->others);
	free(b->slots);
}

bool block_cache_full(const struct block_cache *b)
{
	return b->edge_count > BLOCK_CACHE_EDGES_MAX || b->other_edges.len > OTHERS_MAX ||
	       keyset_count(&b->view.regions) > VIEW_REGIONS_MAX;
}

static struct block_cache_slot *slot_for(const struct block_cache *b, uint64_t address,
					 uint32_t key)
{
	for (size_t i = hash_u64(address + ((uint64_t)key << 28));; i++) {
		struct block_cache_slot *slot = &b->slots[i & b->slot_mask];

		if ((slot->address == address && slot->key == key) || !slot->block)
			return slot;
	}
}

static void remember(struct block_cache *b, uint64_t address, uint32_t key, uint32_t block)
{
	*slot_for(b, address, key) = (struct block_cache_slot){ address, key, block };
	if (++b->slots_used * 2 <= b->slot_mask)
		return;
	struct block_cache_slot *old = b->slots;
	size_t old_count = b->slot_mask + 1;

	b->slots = xcalloc(2 * old_count, sizeof(*b->slots));
	b->slot_mask = 2 * old_count - 1;
	for (const struct block_cache_slot *slot = old; slot < old + old_count; slot++)
		if (slot->block)
			*slot_for(b, slot->address, slot->key) = *slot;
	free(old);
}

static bool in_region(const struct block_cache *b, uint16_t number, uint64_t address)
{
	const struct region *r = code_view_region(&b->view, number);

	return address >= r->first && address <= r->last;
}

/* A block that runs into the next region depends on the view, so nothing may lead to it again. */
static bool lasts(const struct block_cache *b, uint32_t block)
{
	const struct flow_entry *s = &b->shapes[block];

	return in_region(b, s->region, flow_entry_end(s) - !walk_failed(s));
}

void block_cache_aim(struct block_cache *b, struct flow_entry *shape, uint64_t target)
{

	shape->target = target;
	shape->flags |= ENTRY_HAS_TARGET;
	shape->target_region = code_view_find(&b->view, target);
}

static uint32_t add_block(struct block_cache *b, uint64_t address, uint32_t key)
{
	enum isa isa = (enum isa)(key & ENTRY_ISA);
	const struct walk_goal goal = { .at_waypoint = true,
					.waits_are_waypoints =
						key & BLOCK_CACHE_WAITS_ARE_WAYPOINTS };
	struct walk w = walk_code(&b->view, address, isa, goal);

	struct flow_entry taken = walk_outcome(&w, true);
	uint32_t block = add_pair(b);

	if (w.last.indirect &&
	    !(b->options & BLOCK_CACHE_RETURN_STACK && w.last.branch == BRANCH_CALL))
		b->edges[block + 1].next = EDGE_NEEDS_TARGET;
	else if (w.last.branch && !w.last.indirect && in_region(b, w.range.region, w.last.target))
		taken.target_region = w.range.region;
	set_shape(b, block, walk_outcome(&w, false));
	set_shape(b, block + 1, taken);
	if (lasts(b, block))
		remember(b, address, key, block);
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

uint32_t block_cache_follow(struct block_cache *b, uint32_t edge)
{
	const struct flow_entry s = b->shapes[edge];
	bool taken = s.flags & ENTRY_TAKEN;
	uint64_t address = taken ? s.target : flow_entry_end(&s);
	uint32_t next = b->edges[edge].next;

	if (next >= EDGE_FIRST)
		return next;
	next = block_cache_at(b, address, flow_entry_next_isa(&s));
	bool pushes = b->options & BLOCK_CACHE_RETURN_STACK && taken && s.branch == BRANCH_CALL;

	if (!pushes && in_region(b, s.region, address) && lasts(b, next))
		b->edges[edge].next = next;
	return next;
}

uint32_t block_cache_intern(struct block_cache *b, const struct flow_entry *shape)
{
	bool added;
	uint32_t number = keyset_add(&b->others, shape, sizeof(*shape), &added);

	if (added)
		VEC_PUSH(&b->other_edges, add_single(b, *shape));
	return b->other_edges.at[number];
}
