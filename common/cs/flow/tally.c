#include "cs/flow/internal.h"

enum { FIRST_SLOTS = 4096, PERCENT_FULL = 50, LOOK_AHEAD = 16 };

/* The items are numbers of our own, so the hash needs no seed. */
static inline size_t hash_of(uint64_t item)
{
	return (item ^ item >> 29) * 0x9e3779b97f4a7c15 >> 36;
}

static inline void count_item(struct tally *t, uint64_t item, uint64_t count)
{
	HASH_MAP_RESERVE(s, &t->counts, FIRST_SLOTS, PERCENT_FULL, s->item, hash_of(s->item));
	struct tally_slot *slot =
		HASH_MAP_FIND(s, &t->counts, hash_of(item), LIKELY(s->item == item) || !s->item);

	t->counts.used += !slot->item;
	slot->item = item;
	slot->count += count;
}

void tally_start(struct flow *f, const uint32_t *atoms)
{
	struct tally *t = &f->tally;
	struct cs_row_thread thread = { -1, -1, -1, -1, -1, UNKNOWN, NULL };

	if (f->config->keeps_threads) {
		thread = f->row_thread;
		thread.fragment = UNKNOWN;
	}
	t->thread = keyset_add(&t->threads, &thread, sizeof(thread), NULL);
	/* Emptying the blocks means writing the counts. With paths, more would take too much
	 * memory. */
	if (!f->config->keeps_paths)
		f->blocks.edges_max = BLOCK_CACHE_EDGES_MAX;
	sequence_cache_open(&t->sequences, atoms);
	if (tally_needs_start(t))
		tally_settle(f);
}

static uint32_t head_of(const struct sequence *s)
{
	return s->context & SEQUENCE_AFTER_JUMP ? s->block : (uint32_t)(s->from >> 32);
}

static inline void count_stretch(struct tally *t, uint64_t item, uint64_t count)
{
	uint64_t *runs = &t->runs[tally_edge(item)], *usual = runs - 1;

	*usual = *usual ? *usual : item;
	if (LIKELY(*usual == item))
		*runs += count;
	else
		count_item(t, item, count);
}

static void count_stretches(struct tally *t, const struct sequence *s, const uint32_t *edges,
			    size_t count)
{
	uint64_t items[SEQUENCE_ATOMS_MAX], *end = items;
	uint32_t head = head_of(s);

	/* The host cannot predict which branches were taken, so this does not test that. */
	for (size_t i = 0; i < count; i++) {
		uint32_t taken = edges[i] & 1, next = edges[MIN(i + 1, count - 1)] & ~1U;

		*end = tally_item(s->context & SEQUENCE_THREAD, head, edges[i]);
		end += taken;
		head ^= (head ^ next) & -taken;
	}
	for (const uint64_t *item = items; item < end; item++)
		count_stretch(t, *item, s->count);
}

static void take_apart(struct flow *f, const struct sequence *s)
{
	struct tally *t = &f->tally;
	uint32_t edges[SEQUENCE_ATOMS_MAX], thread = s->context & SEQUENCE_THREAD;
	size_t count = sequence_follow(&t->sequences, &f->blocks, s->block, s->packets, edges);
	uint64_t times = s->count;

	if (f->config->keeps_paths)
		count_stretches(t, s, edges, count);
	else if (thread)
		for (size_t i = 0; i < count; i++)
			count_item(t, tally_item(thread, 0, edges[i]), times);
	else
		for (size_t i = 0; i < count; i++)
			t->runs[edges[i]] += times;
}

void tally_settle(struct flow *f)
{
	struct tally *t = &f->tally;
	const struct sequence_cache *c = &t->sequences;

	if (!t->runs)
		t->runs = xcalloc(BLOCK_CACHE_EDGES_ROOM, sizeof(*t->runs));
	for (size_t i = 0; i < c->used.len; i++) {
		if (i + LOOK_AHEAD < c->used.len) {
			__builtin_prefetch(&c->slots[c->used.at[i + LOOK_AHEAD]]);
			__builtin_prefetch(
				&f->blocks.edges[c->slots[c->used.at[i + LOOK_AHEAD / 2]].block]);
		}
		if (c->slots[c->used.at[i]].count)
			take_apart(f, &c->slots[c->used.at[i]]);
	}
	sequence_cache_clear(&t->sequences);
	t->steps = 0;
}

/* Rows in place of counts */

static void add_rows(struct flow *f, const uint32_t *edges, size_t count)
{
	struct row_buffer *r = f->rows;

	/* The last row may be a jump's, which is added apart. */
	if (row_buffer_room(r) <= count)
		flow_flush(f);
	uint32_t first_mark = r->first_mark, next_mark = first_mark + r->entry_count;
	uint16_t *out = r->index + r->count;

	for (size_t i = 0; i < count; i++)
		out[i] = (uint16_t)row_buffer_mark(r, f->blocks.edges, edges[i], first_mark,
						   &next_mark);
	r->count += (uint32_t)count;
	r->entry_count = next_mark - first_mark;
}

void tally_skip_open(struct flow *f, uint32_t head, uint32_t block)
{
	for (; head != block; head = f->blocks.edges[head].next)
		add_rows(f, &head, 1);
}

bool tally_skip(struct flow *f, const struct sequence *s, uint32_t target)
{
	const struct sequence_cache *c = &f->tally.sequences;
	uint32_t edges[SEQUENCE_ATOMS_MAX];
	size_t count = sequence_follow(c, &f->blocks, s->block, s->packets, edges);

	while (f->config->keeps_paths && count && !(edges[count - 1] & 1))
		count--;
	if (!count)
		return false;
	tally_skip_open(f, head_of(s), s->block);
	add_rows(f, edges, count - !!target);
	if (target)
		row_buffer_add_jump(f->rows, edges[count - 1], target);
	return true;
}

void tally_free(struct tally *t)
{
	sequence_cache_free(&t->sequences);
	free(t->runs);
	HASH_MAP_FREE(&t->counts);
	target_counts_free(&t->targets);
	keyset_free(&t->threads);
	if (t->table)
		table_free(t->table);
	free(t->columns);
}
