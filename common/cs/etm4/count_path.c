/*
 * The fast path for `cs-decode --count`. It walks the same graph as fast_path.c, but makes no rows.
 * It logs the walks and stretches of flow/tally.h. A walk is counted at once, and the stretches in
 * batches.
 *
 * Only rows that an address has confirmed may be counted (flow/suspect.c), and the rows around them
 * may have to join up into stretches. So the two ends of the log become ordinary rows:
 *
 *     log:   first stretch | counted ... counted | not confirmed yet | still open
 *               to rows    ^                     ^ `stated`    to rows
 */
#include "cs/etm4/quick_packets_internal.h"

struct count_path {
	struct etm4 *engine;
	const struct block_edge *edges;
	struct tally_walk *walks;
	uint32_t thread;
	uint64_t *out;
	uint64_t *stated; /* the log's end at the last address */
	uint32_t keeps_paths;
	uint32_t head, block;
	uint32_t jump;	      /* the edge of the indirect branch before `stated` */
	uint32_t atoms, left; /* those that are gathered and not yet taken, and their count */
};

/* Makes the link that the plain path would. Returns false if there can be none. */
static __attribute__((noinline)) bool make_link(struct block_cache *b, uint32_t edge)
{
	const struct flow_entry *s = &b->entries[edge];

	if (walk_failed(s) || (s->flags & ENTRY_TAKEN && !s->target_region) || block_cache_full(b))
		return false;
	block_cache_follow(b, edge);
	return b->edges[edge].next >= EDGE_FIRST;
}

/* Takes atoms until `spare` are left. The host cannot predict them, so this uses masks. */
__attribute__((always_inline)) static inline bool follow_links(struct count_path *c, uint32_t spare)
{
	for (; c->left > spare; c->left--, c->atoms >>= 1) {
		uint32_t taken = c->atoms & 1, edge = c->block + taken;

		if (UNLIKELY(c->edges[edge].next < EDGE_FIRST) &&
		    !make_link(&c->engine->flow->blocks, edge))
			return false;
		*c->out = tally_stretch(c->head, edge, 0);
		c->out += taken;
		c->block = c->edges[edge].next;
		c->head ^= (c->head ^ c->block) & -taken;
	}
	return true;
}

/*
 * The same in one step, if this walk is in the cache. With `spare` the last atom is an indirect
 * branch's. Its stretch is part of the walk only if its target is not wanted.
 */
__attribute__((always_inline)) static inline bool take_walk(struct count_path *c, uint32_t spare)
{
	uint32_t end = 1U << (c->left - (spare & c->keeps_paths));
	uint64_t item = tally_walk(c->head, c->block, (c->atoms & (end - 1)) | end);
	struct tally_walk *walk = tally_walk_slot(c->walks, item);
	uint32_t count = c->left - spare;

	if (LIKELY(walk->item == item && walk->thread == c->thread && walk->spare == spare)) {
		walk->count++;
		*c->out++ = item;
		c->atoms >>= count;
		c->head = walk->head;
		c->block = walk->block;
		c->left = spare;
		return true;
	}
	if (!follow_links(c, spare) ||
	    (spare && c->edges[c->block + (c->atoms & 1)].next != EDGE_NEEDS_TARGET))
		return false;
	if (walk->count)
		tally_add_walk(c->engine->flow, walk->item, walk->thread, walk->count);
	*walk = (struct tally_walk){ item, 0, c->head, c->block, c->thread, spare };
	if (spare && !c->keeps_paths)
		*c->out++ = tally_stretch(c->head, c->block + 1, 0);
	return true;
}

/* Gathers atoms up to another packet, or until no more fit. Returns where it stopped. */
__attribute__((always_inline)) static inline const uint8_t *
gather_atoms(struct count_path *c, const uint8_t *p, const uint8_t *end)
{
	c->atoms = 0;
	for (unsigned len; p < end; p += len) {
		if (*p >= ETM4_H_FIRST_ATOM) {
			uint32_t atoms = etm4_atom_table[*p - ETM4_H_FIRST_ATOM];

			if (c->left + (atoms >> 24) > TALLY_WALK_ATOMS)
				break;
			c->atoms |= (atoms & 0xffffff) << c->left;
			c->left += atoms >> 24;
			len = 1;
		} else if (LIKELY(is_address(*p)) || !(len = quick_timestamp(c->engine, p))) {
			break;
		}
	}
	return p;
}

/* Counts the confirmed items, and returns the new end of the log. */
static __attribute__((noinline)) uint64_t *count_log(struct etm4 *e, uint64_t *stated,
						     uint64_t *end)
{
	uint64_t *item = e->log;

	for (; !e->is_counting && item < stated; item++) {
		tally_skip(e->flow, *item);
		e->is_counting = !(*item & TALLY_IS_WALK) && !tally_leaves_region(e->flow, *item);
	}
	flow_confirm_rows(e->flow, e->flow->rows->count);
	tally_add(e->flow, item, (size_t)(stated - item));
	memmove(e->log, stated, (size_t)(end - stated) * sizeof(*end));
	return e->log + (end - stated);
}

__attribute__((always_inline)) static inline bool drain_log(struct count_path *c)
{
	if (c->stated == c->engine->log)
		return false;
	c->out = count_log(c->engine, c->stated, c->out);
	flow_note_range(c->engine->flow, &c->engine->flow->blocks.entries[c->jump]);
	c->stated = c->engine->log;
	return true;
}

static void leave_path(struct count_path c, struct etm4_packet *rest)
{
	struct etm4 *e = c.engine;

	drain_log(&c);
	for (const uint64_t *item = e->log; item < c.out; item++)
		tally_skip(e->flow, *item);
	tally_skip_open(e->flow, c.head, c.block);
	etm4_enter_block(e, c.block);
	if (c.left)
		*rest = (struct etm4_packet){
			.type = ETM4_ATOM, .len = 1, .atoms = c.atoms, .atom_count = (uint8_t)c.left
		};
}

const uint8_t *etm4_count_path(struct etm4 *e, const uint8_t *p, const uint8_t *end,
			       struct etm4_packet *rest)
{
	struct block_cache *blocks = &e->flow->blocks;
	const uint64_t *full = e->log + ETM4_LOG_ITEMS - TALLY_WALK_ATOMS - 1;
	uint32_t start = etm4_block(e);

	tally_start(e->flow);
	struct count_path c = { e,
				blocks->edges,
				e->flow->tally.walks,
				e->flow->tally.thread,
				e->log,
				e->log,
				.keeps_paths = e->flow->config->keeps_paths,
				.head = start,
				.block = start };
	struct block_cache_window window = block_cache_window(blocks, ISA_A64), other = window;
	uint64_t history[3];

	e->is_counting = !e->flow->config->keeps_paths;
	memcpy(history, e->state->parser.history, sizeof(history));
	for (end -= LOOKAHEAD; p < end && !block_cache_full(blocks);) {
		if (UNLIKELY(c.out > full) &&
		    (tally_is_full(&e->flow->tally) || !drain_log(&c) || c.out > full))
			break;
		p = gather_atoms(&c, p, end);
		/* If an address is next, the last atom is an indirect branch's. */
		uint32_t spare = is_address(*p);

		if (UNLIKELY(!c.left || (spare && !is_a64_address(*p)) || !take_walk(&c, spare)))
			break;
		if (!spare)
			continue;
		c.jump = c.block + 1;
		p += quick_address(history, p);
		c.left = 0;
		c.block = block_cache_at_a64(blocks, &window, &other, history[0]);
		*c.out = tally_stretch(c.head, c.jump, c.block);
		c.out += c.keeps_paths;
		c.stated = c.out;
		c.head = c.block;
	}
	memcpy(e->state->parser.history, history, sizeof(history));
	leave_path(c, rest);
	return p;
}
