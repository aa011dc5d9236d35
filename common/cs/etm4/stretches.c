#include "cs/etm4/stretches.h"

/* Learning a link or a target adds one head, so the last check may be passed by a few links. */
enum { LINKS_MAX = STRETCH_CUT - 256, TARGETS_LEAST = 1024, TARGETS_PERCENT = 40 };

#define KEYS_MAX (UINT64_C(1) << (64 - STRETCH_HEAD_BITS))

void stretches_free(struct stretches *s)
{
	free(s->links);
	free(s->edges);
	free(s->blocks);
	VEC_FREE(&s->heads);
	HASH_MAP_FREE(&s->targets);
	VEC_FREE(&s->region_keys);
}

static void reserve_target(struct stretches *s)
{
	HASH_MAP_RESERVE(slot, &s->targets, TARGETS_LEAST, TARGETS_PERCENT, *slot,
			 hash_u64(*slot >> STRETCH_HEAD_BITS));
}

void stretches_prepare(struct stretches *s, const struct block_cache *b, uint32_t first_mark)
{
	if (!s->links) {
		s->links = xreallocarray(NULL, 2 * STRETCH_CUT, sizeof(*s->links));
		s->edges = xreallocarray(NULL, 2 * STRETCH_CUT, sizeof(*s->edges));
		s->blocks = xreallocarray(NULL, STRETCH_CUT, sizeof(*s->blocks));
	}
	if (s->resets != b->resets || s->options != b->options || first_mark < s->first_mark ||
	    s->count > LINKS_MAX) {
		s->heads.len = s->region_keys.len = 0;
		s->next_key = s->count = 1;
		memset(s->strides, 0, sizeof(s->strides));
		HASH_MAP_FREE(&s->targets);
		reserve_target(s);
	}
	s->resets = b->resets;
	s->options = b->options;
	s->first_mark = first_mark;
}

bool stretches_full(const struct stretches *s, const struct block_cache *b)
{
	return s->count > LINKS_MAX || block_cache_full(b);
}

/* The block after an edge, or 0 if the two cannot be linked. */
static uint32_t linked_block(struct block_cache *b, uint32_t edge)
{
	const struct flow_entry *row = &b->entries[edge];

	if (walk_failed(row) || (row->flags & ENTRY_TAKEN && !row->target_region))
		return 0;
	block_cache_follow(b, edge);
	return b->edges[edge].next >= EDGE_FIRST ? b->edges[edge].next : 0;
}

/*
 * How many ranges a stretch from this block can hold. Findings count the implausible ones, so those
 * are never joined. An N at a branch that is always taken is one.
 */
static uint32_t count_ranges(struct block_cache *b, uint32_t block)
{
	uint32_t count = 1;

	while (count < STRETCH_RANGES_MAX && !(b->entries[block].flags & ENTRY_IMPLAUSIBLE) &&
	       (block = linked_block(b, block)) &&
	       !(b->entries[block + 1].flags & ENTRY_IMPLAUSIBLE))
		count++;
	return count;
}

uint32_t stretches_head_of(struct stretches *s, struct block_cache *b, uint32_t block)
{
	while (s->heads.len <= block / 2)
		VEC_PUSH(&s->heads, HEAD_UNKNOWN);
	if (s->heads.at[block / 2])
		return s->heads.at[block / 2];
	uint32_t first = s->count, count = count_ranges(b, block);

	memset(s->links + first, 0, count * sizeof(*s->links));
	memset(s->links + first + STRETCH_CUT, 0, count * sizeof(*s->links));
	s->blocks[first] = block;
	s->count += count;
	return s->heads.at[block / 2] = 8 * first + count;
}

void stretches_learn(struct stretches *s, struct block_cache *b, uint32_t head, uint32_t link)
{
	uint32_t block = s->blocks[head / 8], skipped = link % STRETCH_CUT - head / 8, insns = 0;
	uint64_t start = b->entries[block].start;

	if (s->links[link].next != HEAD_UNKNOWN || stretches_full(s, b))
		return;
	for (uint32_t i = 0; i < skipped; i++, block = b->edges[block].next)
		insns += b->entries[block].insns;
	uint32_t edge = block + (link < STRETCH_CUT), next = HEAD_NEEDS_TARGET;
	struct flow_entry row = b->entries[edge];

	if (skipped && row.flags & ENTRY_IMPLAUSIBLE)
		return;
	if (b->edges[edge].next != EDGE_NEEDS_TARGET) {
		if (!(block = linked_block(b, edge)))
			return;
		next = stretches_head_of(s, b, block);
	}
	row.size += (uint32_t)(row.start - start);
	row.start = start;
	row.insns += insns;
	row.flags |= (uint16_t)(skipped * ENTRY_JOINED_ONE);
	s->edges[link] = skipped ? block_cache_add(b, &row) : edge;
	s->links[link].next = next;
}

/* It is empty if the region has no keys. */
static struct stretch_window window_at(struct stretches *s, struct block_cache *b, uint64_t address)
{
	uint16_t region = code_view_find(&b->view, address);
	const struct block_cache_window w = block_cache_window(b, ISA_A64);

	while (s->region_keys.len <= region)
		VEC_PUSH(&s->region_keys, 0);
	uint64_t *key = &s->region_keys.at[region];

	if (!*key && s->next_key + w.size <= KEYS_MAX) {
		*key = s->next_key;
		s->next_key += w.size;
	}
	return (struct stretch_window){ w.first, *key ? w.size : 0, *key };
}

uint32_t stretches_head_at(struct stretches *s, struct block_cache *b, struct stretch_window w[2],
			   uint64_t address)
{
	if (address - w->first >= w->size) {
		struct stretch_window left = w[0];

		w[0] = address - w[1].first < w[1].size ? w[1] : window_at(s, b, address);
		w[1] = left;
	}
	uint32_t head = stretches_known_head(s, w, address);

	if (head)
		return head;
	uint32_t block = block_cache_at(b, address, ISA_A64);

	head = stretches_head_of(s, b, block);
	if (w->size && block_cache_keeps(b, block)) {
		*stretches_slot(s, w, address) =
			(w->key + (address - w->first)) << STRETCH_HEAD_BITS | head;
		s->targets.used++;
		reserve_target(s);
	}
	return head;
}
