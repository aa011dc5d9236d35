#include "cs/flow/block_cache.h"

#include <assert.h>

enum { OTHERS_MAX = 1 << 16, FIRST_SLOTS = 1024 };

/* Returns the first of two new edges. */
static uint32_t add_pair(struct blocks *b)
{
	assert(b->edge_count < BLOCKS_EDGES_ROOM);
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

static void stretch_offs(struct blocks *b, uint16_t region, uint64_t address)
{
	const struct region *r = view_region(&b->view, region);

	if (r->binary && r->off != UNKNOWN)
		stretch(&b->offs, r->off + (address - r->first));
}

static void set_shape(struct blocks *b, uint32_t edge, struct shape s)
{
	b->shapes[edge] = s;
	if (s.region) {
		stretch(&b->addresses, s.start);
		stretch(&b->addresses, shape_end(&s));
	}
	if (s.flags & SHAPE_HAS_TARGET)
		stretch(&b->addresses, s.target);
	stretch_offs(b, s.region, s.start);
	stretch_offs(b, s.target_region, s.target);
	stretch(&b->insns, s.insns);
}

static uint32_t add_single(struct blocks *b, struct shape shape)
{
	uint32_t edge = b->spare ? b->spare : add_pair(b);

	b->spare = b->spare ? 0 : edge + 1;
	set_shape(b, edge, shape);
	return edge;
}

void blocks_reset(struct blocks *b, struct machine *machine)
{
	view_reset(&b->view, machine);
	if (!b->edges) {
		b->edges = xmalloc(BLOCKS_EDGES_ROOM * sizeof(*b->edges));
		/* With each pair in one cache line, a table touches half as many. */
		b->shapes = aligned_alloc(2 * sizeof(*b->shapes),
					  BLOCKS_EDGES_ROOM * sizeof(*b->shapes));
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

void blocks_free(struct blocks *b)
{
	view_free(&b->view);
	free(b->edges);
	free(b->shapes);
	VEC_FREE(&b->other_edges);
	keyset_free(&b->others);
	free(b->slots);
}

bool blocks_full(const struct blocks *b)
{
	return b->edge_count > BLOCKS_EDGES_MAX || b->other_edges.len > OTHERS_MAX ||
	       keyset_count(&b->view.regions) > VIEW_REGIONS_MAX;
}

static struct blocks_slot *slot_for(const struct blocks *b, uint64_t address, uint32_t key)
{
	for (size_t i = hash_u64(address + ((uint64_t)key << 28));; i++) {
		struct blocks_slot *slot = &b->slots[i & b->slot_mask];

		if ((slot->address == address && slot->key == key) || !slot->block)
			return slot;
	}
}

static void remember(struct blocks *b, uint64_t address, uint32_t key, uint32_t block)
{
	*slot_for(b, address, key) = (struct blocks_slot){ address, key, block };
	if (++b->slots_used * 2 <= b->slot_mask)
		return;
	struct blocks_slot *old = b->slots;
	size_t old_count = b->slot_mask + 1;

	b->slots = xcalloc(2 * old_count, sizeof(*b->slots));
	b->slot_mask = 2 * old_count - 1;
	for (const struct blocks_slot *slot = old; slot < old + old_count; slot++)
		if (slot->block)
			*slot_for(b, slot->address, slot->key) = *slot;
	free(old);
}

static bool in_region(const struct blocks *b, uint16_t number, uint64_t address)
{
	const struct region *r = view_region(&b->view, number);

	return address >= r->first && address <= r->last;
}

/* A block that runs into the next region depends on the view, so nothing may lead to it again. */
static bool lasts(const struct blocks *b, uint32_t block)
{
	const struct shape *s = &b->shapes[block];

	return in_region(b, s->region, shape_end(s) - !walk_failed(s));
}

void blocks_aim(struct blocks *b, struct shape *shape, uint64_t target)
{

	shape->target = target;
	shape->flags |= SHAPE_HAS_TARGET;
	shape->target_region = view_find(&b->view, target);
}

static uint32_t add_block(struct blocks *b, uint64_t address, uint32_t key)
{
	enum isa isa = (enum isa)(key & SHAPE_ISA);
	const struct walk_goal goal = { .at_waypoint = true,
					.waits_are_waypoints = key & BLOCKS_WAITS_ARE_WAYPOINTS };
	struct walk w = walk_code(&b->view, address, isa, goal);

	struct shape taken = walk_outcome(&w, true);
	uint32_t block = add_pair(b);

	if (w.last.indirect && !(b->options & BLOCKS_RETURN_STACK && w.last.branch == BRANCH_CALL))
		b->edges[block + 1].next = EDGE_NEEDS_TARGET;
	else if (w.last.branch && !w.last.indirect && in_region(b, w.range.region, w.last.target))
		taken.target_region = w.range.region;
	set_shape(b, block, walk_outcome(&w, false));
	set_shape(b, block + 1, taken);
	if (lasts(b, block))
		remember(b, address, key, block);
	return block;
}

uint32_t blocks_at(struct blocks *b, uint64_t address, enum isa isa)
{
	view_find(&b->view, address);
	const struct blocks_window window = blocks_window(b, isa);
	uint32_t key = (uint32_t)(window.key >> BLOCKS_KEY_SHIFT),
		 block = blocks_in_front(b, &window, address);

	if (block)
		return block;
	block = slot_for(b, address, key)->block;
	if (!block)
		return add_block(b, address, key);
	if (window.size)
		b->front[(address - window.first) / 4 % BLOCKS_FRONT] =
			blocks_tag(&window, address) << BLOCKS_NUMBER_BITS | block;
	return block;
}

uint32_t blocks_follow(struct blocks *b, uint32_t edge)
{
	const struct shape s = b->shapes[edge];
	bool taken = s.flags & SHAPE_TAKEN;
	uint64_t address = taken ? s.target : shape_end(&s);
	uint32_t next = b->edges[edge].next;

	if (next >= EDGE_FIRST)
		return next;
	next = blocks_at(b, address, shape_next_isa(&s));
	bool pushes = b->options & BLOCKS_RETURN_STACK && taken && s.branch == BRANCH_CALL;

	if (!pushes && in_region(b, s.region, address) && lasts(b, next))
		b->edges[edge].next = next;
	return next;
}

uint32_t blocks_intern(struct blocks *b, const struct shape *shape)
{
	bool added;
	uint32_t number = keyset_add(&b->others, shape, sizeof(*shape), &added);

	if (added)
		VEC_PUSH(&b->other_edges, add_single(b, *shape));
	return b->other_edges.at[number];
}
