#include "cs/flow/internal.h"
#include "table/builder.h"

enum {
	FIRST_SLOTS = 4096,
	LOOK_AHEAD = 16,
	THREAD_SHIFT = 3 * TALLY_BITS,
	FIELD = (1 << TALLY_BITS) - 1
};

static uint32_t head_of(uint64_t item)
{
	return item & FIELD;
}

static uint32_t target_of(uint64_t item)
{
	return item >> 2 * TALLY_BITS & FIELD;
}

static uint64_t thread_bits(uint64_t item)
{
	return item & (uint64_t)(TALLY_THREADS_MAX - 1) << THREAD_SHIFT;
}

/* Counting. The items are numbers of our own, so the hash needs no seed. */

static inline size_t hash_of(uint64_t item)
{
	return (item ^ item >> 29) * 0x9e3779b97f4a7c15 >> 36;
}

static inline void count_item(struct tally *t, uint64_t item, uint64_t count)
{
	struct tally_slot *slot =
		HASH_MAP_FIND(s, &t->counts, hash_of(item), LIKELY(s->item == item) || !s->item);

	slot->count += count;
	if (UNLIKELY(!slot->item)) {
		slot->item = item;
		t->counts.used++;
		HASH_MAP_RESERVE(s, &t->counts, FIRST_SLOTS, 40, s->item, hash_of(s->item));
	}
}

static void make_slots(struct tally *t)
{
	HASH_MAP_RESERVE(s, &t->counts, FIRST_SLOTS, 40, s->item, hash_of(s->item));
}

void tally_start(struct flow *f)
{
	struct tally *t = &f->tally;
	struct cs_row_thread thread = { -1, -1, -1, -1, -1, UNKNOWN, NULL };

	if (f->config->keeps_threads) {
		thread = f->row_thread;
		thread.fragment = UNKNOWN;
	}
	t->thread = keyset_add(&t->threads, &thread, sizeof(thread), NULL);
	if (!t->walks)
		t->walks = xcalloc(1 << TALLY_WALK_BITS, sizeof(*t->walks));
	make_slots(t);
}

void tally_add(struct flow *f, uint64_t *items, size_t count)
{
	struct tally *t = &f->tally;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t item = items[i];

		items[kept] = item | (uint64_t)t->thread << THREAD_SHIFT;
		kept += !(item & TALLY_IS_WALK);
	}
	for (size_t i = 0; i < kept; i++) {
		if (i + LOOK_AHEAD < kept)
			__builtin_prefetch(
				HASH_MAP_HOME(&t->counts, hash_of(items[i + LOOK_AHEAD])));
		count_item(t, items[i], 1);
	}
}

/* Gives the stretches that end in an item, and returns their number. */
static size_t stretches_of(const struct block_cache *b, uint64_t item, uint64_t *stretches)
{
	uint32_t head = head_of(item), block = tally_edge(item);
	size_t count = 0;

	if (!(item & TALLY_IS_WALK)) {
		*stretches = item;
		return 1;
	}
	for (uint64_t atoms = bits(item, 62, 2 * TALLY_BITS); atoms > 1; atoms >>= 1) {
		uint32_t taken = atoms & 1;

		stretches[count] = tally_stretch(head, block + 1, 0);
		count += taken;
		block = b->edges[block + taken].next;
		head = taken ? block : head;
	}
	return count;
}

void tally_add_walk(struct flow *f, uint64_t item, uint32_t thread, uint64_t count)
{
	uint64_t stretches[TALLY_WALK_ATOMS];

	for (size_t i = stretches_of(&f->blocks, item, stretches); i--;)
		count_item(&f->tally, stretches[i] | (uint64_t)thread << THREAD_SHIFT, count);
}

/* Rows in place of counts */

bool tally_leaves_region(const struct flow *f, uint64_t item)
{
	const struct flow_entry *entries = f->blocks.entries;

	return !(item & TALLY_IS_WALK) && target_of(item) &&
	       entries[target_of(item)].region != entries[tally_edge(item)].region;
}

static void make_room(struct flow *f)
{
	if (!row_buffer_room(f->rows))
		flow_flush(f);
}

void tally_skip_open(struct flow *f, uint32_t head, uint32_t block)
{
	for (; head != block; head = f->blocks.edges[head].next) {
		make_room(f);
		row_buffer_add(f->rows, &f->blocks, head);
		if (f->blocks.edges[head].next == block)
			flow_note_range(f, &f->blocks.entries[head]);
	}
}

static void add_last_row(struct flow *f, uint64_t stretch)
{
	if (target_of(stretch))
		row_buffer_add_jump(f->rows, tally_edge(stretch), target_of(stretch));
	else
		row_buffer_add(f->rows, &f->blocks, tally_edge(stretch));
}

void tally_skip(struct flow *f, uint64_t item)
{
	uint64_t stretches[TALLY_WALK_ATOMS];

	for (size_t i = 0, count = stretches_of(&f->blocks, item, stretches); i < count; i++) {
		tally_skip_open(f, head_of(stretches[i]), tally_edge(stretches[i]) - 1);
		make_room(f);
		add_last_row(f, stretches[i]);
		if (i + 1 == count)
			flow_note_range(f, &f->blocks.entries[tally_edge(stretches[i])]);
	}
	if (item & TALLY_IS_WALK)
		tally_add_walk(f, item, f->tally.thread, UINT64_MAX);
}

/* Writing */

static void empty_walks(struct flow *f)
{
	for (struct tally_walk *w = f->tally.walks; w < f->tally.walks + (1 << TALLY_WALK_BITS);
	     w++) {
		if (w->count)
			tally_add_walk(f, w->item, w->thread, w->count);
		if (w->item)
			w->item = w->count = 0;
	}
}

/* Counts single edges in place of stretches. They have no head. */
static void count_edges(struct flow *f)
{
	struct tally *t = &f->tally;
	__auto_type old = t->counts;

	t->counts = (__typeof__(old)){ 0 };
	make_slots(t);
	for (const struct tally_slot *s = old.slots; s < old.slots + old.size; s++) {
		if (!s->count)
			continue;
		uint32_t last = tally_edge(s->item);

		for (uint32_t b = head_of(s->item); b + 1 != last; b = f->blocks.edges[b].next)
			count_item(t, tally_stretch(0, b, 0) | thread_bits(s->item), s->count);
		count_item(t, tally_stretch(0, last, 0) | thread_bits(s->item), s->count);
	}
	free(old.slots);
}

/* The stretches by their edges. Neighbours then share entries, and lie close in the code. */
static struct tally_slot *sorted(const struct flow *f, size_t *count)
{
	const struct tally_slot *slots = f->tally.counts.slots, *end = slots + f->tally.counts.size;
	uint32_t *places = xcalloc(f->blocks.edge_count + 1, sizeof(*places));
	struct tally_slot *list = xreallocarray(NULL, f->tally.counts.used + 1, sizeof(*list));

	for (const struct tally_slot *s = slots; s < end; s++)
		places[tally_edge(s->item) + 1] += s->count != 0;
	for (uint32_t edge = 0; edge < f->blocks.edge_count; edge++)
		places[edge + 1] += places[edge];
	*count = places[f->blocks.edge_count];
	for (const struct tally_slot *s = slots; s < end; s++)
		if (s->count)
			list[places[tally_edge(s->item)]++] = *s;
	free(places);
	return list;
}

static void write_rows(struct flow *f, const uint64_t *times)
{
	struct table *t = f->tally.table;

	if (!f->rows->count)
		return;
	table_reset(t, "flow", f->rows->count);
	table_set_index(t, f->rows->index, f->rows->entry_count);
	table_set(t, "capture", value_string(f->config->capture));
	entry_columns_fill(f->tally.columns, t, f->rows, &f->blocks);
	row_buffer_fill(f->rows, t);
	table_add(t, "times", PLACE_ROW, column_of_uints(&t->arena, times, NULL, t->rows));
	for (uint32_t row = 0; row < t->rows; row++)
		flow_count_use(f, (uint32_t)f->rows->entry_edges[f->rows->index[row]], times[row]);
	f->output.write(f->output.arg, t);
	row_buffer_clear(f->rows, &f->blocks);
	f->epoch++;
}

static void add_rows(struct flow *f, const struct tally_slot *s, uint64_t *times)
{
	uint32_t number = (uint32_t)(thread_bits(s->item) >> THREAD_SHIFT);
	struct row_buffer *r = f->rows;

	row_buffer_set_thread(r,
			      *(const struct cs_row_thread *)keyset_key(&f->tally.threads, number));
	for (uint32_t b = head_of(s->item);; b = f->blocks.edges[b].next) {
		if (r->count == TABLE_ROWS_MAX)
			write_rows(f, times);
		times[r->count] = s->count;
		if (!b || b + 1 == tally_edge(s->item))
			break;
		row_buffer_add(r, &f->blocks, b);
	}
	add_last_row(f, s->item);
}

static void write_table(void *flow, struct table *t)
{
	const struct flow *f = flow;

	f->output.write(f->output.arg, t);
}

/* A row gives no offset for a target in another binary, and counted rows have no row after them. */
static void write_arrivals(struct flow *f, const struct tally_slot *list, size_t count)
{
	uint64_t *times = xcalloc(f->blocks.edge_count, sizeof(*times));
	const struct flow_entry *entries = f->blocks.entries;
	struct builder *rows = builder_new(write_table, f);

	for (const struct tally_slot *s = list; s < list + count; s++)
		if (tally_leaves_region(f, s->item) &&
		    flow_binary(f, entries[target_of(s->item)].region) !=
			    flow_binary(f, entries[tally_edge(s->item)].region))
			times[target_of(s->item)] += s->count;
	for (uint32_t block = 0; block < f->blocks.edge_count; block++) {
		const struct code_region *r =
			times[block] ? code_view_region(&f->blocks.view, entries[block].region)
				     : NULL;

		if (!r || !r->binary || r->off == UNKNOWN || !entries[block].size)
			continue;
		builder_row(rows, "flow");
		builder_set(rows, "kind", value_string("arrival"), HINT_NONE);
		builder_set(rows, "capture", value_string(f->config->capture), HINT_NONE);
		builder_set(rows, "dso", value_string(r->binary->dso), HINT_NONE);
		builder_set(rows, "build_id", value_string(r->binary->build_id), HINT_NONE);
		builder_set(rows, "image", value_string(r->binary->image), HINT_NONE);
		builder_set(rows, "off", value_uint(r->off + (entries[block].start - r->first)),
			    HINT_NONE);
		builder_set(rows, "times", value_uint(times[block]), HINT_NONE);
	}
	builder_flush(rows);
	builder_free(rows);
	free(times);
}

void tally_write(struct flow *f)
{
	struct tally *t = &f->tally;
	size_t count;

	if (!t->counts.slots)
		return;
	if (!t->table) {
		t->table = table_new();
		t->columns = entry_columns_new();
	}
	empty_walks(f);
	if (!f->config->keeps_paths)
		count_edges(f);
	const struct cs_row_thread thread = f->rows->threads.at[0];
	uint64_t *times = xmalloc(TABLE_ROWS_MAX * sizeof(*times));
	struct tally_slot *list = sorted(f, &count);

	HASH_MAP_FREE(&t->counts);
	for (size_t i = 0; i < count; i++)
		add_rows(f, &list[i], times);
	write_rows(f, times);
	if (f->config->keeps_paths)
		write_arrivals(f, list, count);
	row_buffer_set_thread(f->rows, thread);
	keyset_clear(&t->threads);
	free(list);
	free(times);
}

void tally_free(struct tally *t)
{
	HASH_MAP_FREE(&t->counts);
	keyset_free(&t->threads);
	free(t->walks);
	if (t->table)
		table_free(t->table);
	free(t->columns);
}
