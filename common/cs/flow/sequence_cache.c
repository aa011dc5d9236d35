#include "cs/flow/sequence_cache.h"

enum {
	FIRST_SLOTS = 1 << 13,
	MOST_SLOTS = 1 << SEQUENCE_SLOT_BITS,
	SEARCH_MAX = 128, /* so that no input can make it slow */
	PACKET_ATOMS_MAX = SEQUENCE_ATOMS_MAX / SEQUENCE_PACKETS,
};

static void make_slots(struct sequence_cache *c, size_t size)
{
	free(c->slots);
	c->size = size;
	c->slots = hash_map_alloc(size, sizeof(*c->slots));
}

void sequence_cache_open(struct sequence_cache *c, const uint32_t *atoms)
{
	if (c->slots)
		return;
	c->atoms = atoms;
	c->seen_in = xcalloc(UINT16_MAX + 1, sizeof(*c->seen_in));
	make_slots(c, FIRST_SLOTS);
}

void sequence_cache_clear(struct sequence_cache *c)
{
	if (sequence_cache_is_full(c) && c->size < MOST_SLOTS)
		make_slots(c, MOST_SLOTS);
	else
		VEC_EACH(number, &c->used)
			c->slots[*number] = (struct sequence){ 0 };
	c->used.len = 0;
}

void sequence_cache_free(struct sequence_cache *c)
{
	free(c->slots);
	VEC_FREE(&c->used);
	free(c->seen_in);
}

struct sequence *sequence_cache_find(const struct sequence_cache *c, struct sequence_key key,
				     uint16_t region)
{
	size_t home = (size_t)(sequence_cache_home(c, key) - c->slots);

	for (size_t number = home; number < home + SEARCH_MAX; number++) {
		struct sequence *s = &c->slots[number & (c->size - 1)];

		if (!s->packets || (sequence_has_key(s, key) && s->region == region))
			return s;
	}
	return NULL;
}

void sequence_cache_put(struct sequence_cache *c, struct sequence *slot, struct sequence s)
{
	*slot = s;
	VEC_PUSH(&c->used, (uint32_t)(slot - c->slots));
}

static __attribute__((noinline)) bool make_link(struct block_cache *b, uint32_t edge)
{
	const struct flow_entry *s = &b->entries[edge];

	if (walk_failed(s) || (s->flags & ENTRY_TAKEN && !s->target_region) || block_cache_full(b))
		return false;
	block_cache_follow(b, edge);
	return b->edges[edge].next >= EDGE_FIRST;
}

size_t sequence_follow(const struct sequence_cache *c, struct block_cache *b, uint32_t block,
		       uint64_t packets, uint32_t edges[SEQUENCE_ATOMS_MAX])
{
	const struct block_edge *links = b->edges;
	uint32_t *out = edges;

	while (packets) {
		uint64_t atoms = 0;
		unsigned left = 0;

		/* One loop over the atoms of many packets ends, and so mispredicts, less often. */
		for (; packets && left <= 64 - PACKET_ATOMS_MAX; packets >>= 8) {
			uint32_t more = c->atoms[packets & 63];

			atoms |= bits(more, PACKET_ATOMS_MAX - 1, 0) << left;
			left += more >> PACKET_ATOMS_MAX;
		}
		for (; left; left--, atoms >>= 1) {
			uint32_t edge = *out++ = block + (atoms & 1);

			if (UNLIKELY(links[edge].next < EDGE_FIRST) &&
			    (links[edge].next == EDGE_NEEDS_TARGET || !make_link(b, edge)))
				return (size_t)(out - edges);
			block = links[edge].next;
		}
	}
	return (size_t)(out - edges);
}

size_t sequence_atoms(const struct sequence_cache *c, uint64_t packets)
{
	size_t count = 0;

	for (; packets; packets >>= 8)
		count += c->atoms[packets & 63] >> PACKET_ATOMS_MAX;
	return count;
}

unsigned sequence_whole_packets(const struct sequence_cache *c, uint64_t packets, size_t count)
{
	unsigned whole = 0;

	for (size_t atoms = 0; packets; packets >>= 8, whole++) {
		atoms += c->atoms[packets & 63] >> PACKET_ATOMS_MAX;
		if (atoms > count)
			break;
	}
	return whole;
}
