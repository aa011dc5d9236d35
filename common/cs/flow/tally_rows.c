/* Writes a tally as rows. They go by address, which spares the later stages cache misses. */
#include "base/radix_sort.h"
#include "cs/flow/internal.h"

/* The blocks in the order of their addresses. */
struct block_order {
	struct sort_item *by_rank; /* an address and a block */
	uint32_t *ranks;	   /* by half a block's number */
	uint16_t *regions;	   /* by rank */
};

static struct block_order order_blocks(const struct block_cache *b)
{
	uint32_t count = b->edge_count / 2;
	struct block_order o = { xreallocarray(NULL, count, sizeof(*o.by_rank)),
				 xreallocarray(NULL, count, sizeof(*o.ranks)),
				 xreallocarray(NULL, count, sizeof(*o.regions)) };

	for (size_t i = 0; i < count; i++)
		o.by_rank[i] = (struct sort_item){ b->entries[2 * i].start, 2 * i };
	radix_sort(o.by_rank, count);
	for (uint32_t rank = 0; rank < count; rank++) {
		o.ranks[o.by_rank[rank].value / 2] = rank;
		o.regions[rank] = b->entries[o.by_rank[rank].value].region;
	}
	return o;
}

static const struct cs_row_thread *thread_of(const struct flow *f, uint32_t number)
{
	return keyset_key(&f->tally.threads, number);
}

/* Ranges */

/* An item with ranks in place of its blocks sorts by address. Block 0 has rank 0. */
static uint64_t rank_item(const struct block_order *o, uint64_t item)
{
	uint32_t edge = tally_edge(item);

	return tally_item(tally_thread(item), o->ranks[tally_head(item) / 2],
			  2 * o->ranks[edge / 2] + edge % 2);
}

/* Takes the counts out of the tally, each under its ranked item. */
static struct sort_item *take_counts(struct flow *f, const struct block_order *o, size_t *count)
{
	struct tally *t = &f->tally;
	struct sort_item *list =
		xreallocarray(NULL, t->counts.used + f->blocks.edge_count, sizeof(*list));
	struct sort_item *end = list;

	for (uint32_t edge = 0; edge < f->blocks.edge_count; edge++) {
		uint64_t item = f->config->keeps_paths ? t->runs[edge++] : tally_item(0, 0, edge);

		*end = (struct sort_item){ rank_item(o, item), t->runs[edge] };
		end += t->runs[edge] != 0;
	}
	memset(t->runs, 0, f->blocks.edge_count * sizeof(*t->runs));
	for (size_t i = 0; i < t->counts.size; i++)
		if (t->counts.slots[i].item)
			*end++ = (struct sort_item){ rank_item(o, t->counts.slots[i].item),
						     t->counts.slots[i].count };
	HASH_MAP_FREE(&t->counts);
	*count = (size_t)(end - list);
	radix_sort(list, *count);
	return list;
}

static void write_ranges(struct flow *f, const uint64_t *times)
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

static void add_range(struct flow *f, uint32_t edge, uint64_t count, uint64_t *times)
{
	if (f->rows->count == TABLE_ROWS_MAX)
		write_ranges(f, times);
	times[f->rows->count] = count;
	row_buffer_add(f->rows, &f->blocks, edge);
}

static void write_counts(struct flow *f, const struct block_order *o)
{
	uint64_t *times = xmalloc(TABLE_ROWS_MAX * sizeof(*times));
	size_t count;
	struct sort_item *list = take_counts(f, o, &count);

	for (const struct sort_item *s = list; s < list + count; s++) {
		uint32_t block = (uint32_t)o->by_rank[tally_edge(s->key) / 2].value;
		uint32_t head = (uint32_t)o->by_rank[tally_head(s->key)].value;

		if (s == list || tally_thread(s->key) != tally_thread(s[-1].key))
			row_buffer_set_thread(f->rows, *thread_of(f, tally_thread(s->key)));
		for (; head && head != block; head = f->blocks.edges[head].next)
			add_range(f, head, s->value, times);
		add_range(f, block + tally_edge(s->key) % 2, s->value, times);
	}
	write_ranges(f, times);
	free(times);
	free(list);
}

/* Edges and arrivals */

/* The columns of a larger table would drive all else out of the CPU's cache. */
enum { PLACE_ROWS_MAX = 8192 };

/* The next table, whose rows have one kind, thread and region. */
struct place_rows {
	struct flow *flow;
	const char *kind;
	uint32_t thread, region, count;
	uint64_t offs[PLACE_ROWS_MAX], targets[PLACE_ROWS_MAX], times[PLACE_ROWS_MAX];
	uint8_t has_target[PLACE_ROWS_MAX];
};

static void write_places(struct place_rows *r)
{
	struct flow *f = r->flow;
	struct table *t = f->tally.table;

	if (!r->count)
		return;
	const struct machine_binary *binary = flow_binary(f, (uint16_t)r->region);

	table_reset(t, "flow", r->count);
	table_set(t, "kind", value_string(r->kind));
	table_set(t, "capture", value_string(f->config->capture));
	table_set(t, "dso", value_string(binary->dso));
	table_set(t, "build_id", value_string(binary->build_id));
	table_set(t, "image", value_string(binary->image));
	row_buffer_set_thread(f->rows, *thread_of(f, r->thread));
	row_buffer_fill(f->rows, t);
	table_add(t, "off", PLACE_ROW, column_of_uints(&t->arena, r->offs, NULL, t->rows));
	table_add(t, "target_off", PLACE_ROW,
		  column_of_uints(&t->arena, r->targets, r->has_target, t->rows));
	table_add(t, "times", PLACE_ROW, column_of_uints(&t->arena, r->times, NULL, t->rows));
	f->output.write(f->output.arg, t);
	r->count = 0;
}

static void choose_places(struct place_rows *r, uint32_t thread, uint32_t region)
{
	if (thread != r->thread || region != r->region)
		write_places(r);
	r->thread = thread;
	r->region = region;
}

static inline void add_place(struct place_rows *r, uint64_t off, uint64_t target, uint64_t times)
{
	r->offs[r->count] = off;
	r->targets[r->count] = target;
	r->has_target[r->count] = target != UNKNOWN;
	r->times[r->count] = times;
	if (++r->count == PLACE_ROWS_MAX)
		write_places(r);
}

static uint64_t off_in(const struct code_region *r, uint64_t address)
{
	return r->binary && r->off != UNKNOWN ? r->off + (address - r->first) : UNKNOWN;
}

enum { RANKS = BLOCK_CACHE_EDGES_ROOM / 2 };

/* The counts of one branch's targets by rank. Two levels of bits find them in order. */
struct ranked_targets {
	uint64_t counts[RANKS], used[RANKS / 64], words_used[RANKS / 64 / 64];
};

struct edge_writer {
	struct place_rows rows;
	const struct block_order *order;
	struct ranked_targets targets;
	VEC(struct sort_item) arrivals; /* a thread above a rank, and a count */
};

static inline void add_edge(struct edge_writer *w, const struct code_region *home, uint64_t off,
			    uint32_t rank)
{
	const struct block_cache *b = &w->rows.flow->blocks;
	uint64_t address = w->order->by_rank[rank].key, count = w->targets.counts[rank];
	const struct code_region *there = code_view_region(&b->view, w->order->regions[rank]);
	uint64_t target_off = off_in(there, address);

	if (LIKELY(there->binary == home->binary)) {
		add_place(&w->rows, off, target_off, count);
		return;
	}
	add_place(&w->rows, off, UNKNOWN, count);
	if (target_off != UNKNOWN && b->entries[w->order->by_rank[rank].value].size)
		VEC_PUSH(&w->arrivals,
			 (struct sort_item){ (uint64_t)w->rows.thread << 32 | rank, count });
}

static void add_edges(struct edge_writer *w, uint32_t number)
{
	const struct flow *f = w->rows.flow;
	const struct target_counts *t = &f->tally.targets;
	const struct target_branch *branch = keyset_key(&t->branches, number);
	const struct code_region *home =
		code_view_region(&f->blocks.view, (uint16_t)branch->region);
	struct ranked_targets *r = &w->targets;
	uint64_t off = off_in(home, branch->address);

	if (off == UNKNOWN)
		return;
	choose_places(&w->rows, branch->thread, branch->region);
	for (uint32_t i = t->firsts.at[number]; i < t->firsts.at[number + 1]; i++) {
		uint32_t rank = w->order->ranks[target_sum_block(t->sums.at[i]) / 2];

		r->counts[rank] = target_sum_count(t->sums.at[i]);
		r->used[rank / 64] |= UINT64_C(1) << rank % 64;
		r->words_used[rank / 64 / 64] |= UINT64_C(1) << rank / 64 % 64;
	}
	for (uint32_t top = 0; top <= (f->blocks.edge_count - 1) / 2 / 64 / 64; top++)
		for (uint64_t *words = &r->words_used[top]; *words; *words &= *words - 1) {
			uint32_t word = 64 * top + (uint32_t)__builtin_ctzll(*words);

			for (uint64_t used = r->used[word]; used; used &= used - 1)
				add_edge(w, home, off, 64 * word + (uint32_t)__builtin_ctzll(used));
			r->used[word] = 0;
		}
}

static void write_edges(struct edge_writer *w)
{
	const struct keyset *branches = &w->rows.flow->tally.targets.branches;
	size_t count = keyset_count(branches);
	struct sort_item *list = xreallocarray(NULL, count, sizeof(*list));

	for (uint32_t number = 0; number < count; number++) {
		const struct target_branch *branch = keyset_key(branches, number);

		list[number] = (struct sort_item){ branch->address, number };
	}
	radix_sort(list, count);
	for (struct sort_item *s = list; s < list + count; s++) {
		const struct target_branch *branch = keyset_key(branches, (uint32_t)s->value);

		s->key = branch->thread;
	}
	radix_sort(list, count);
	w->rows.kind = "edge";
	for (size_t i = 0; i < count; i++)
		add_edges(w, (uint32_t)list[i].value);
	write_places(&w->rows);
	free(list);
}

/* An edge gives no offset for a target in another binary, so that binary has a row of its own. */
static void write_arrivals(struct edge_writer *w)
{
	const struct block_cache *b = &w->rows.flow->blocks;
	const struct sort_item *list = w->arrivals.at;

	radix_sort(w->arrivals.at, w->arrivals.len);
	w->rows.kind = "arrival";
	for (size_t i = 0; i < w->arrivals.len;) {
		uint64_t key = list[i].key, count = 0;
		const struct flow_entry *s = &b->entries[w->order->by_rank[(uint32_t)key].value];

		while (i < w->arrivals.len && list[i].key == key)
			count += list[i++].value;
		choose_places(&w->rows, (uint32_t)(key >> 32), s->region);
		add_place(&w->rows, off_in(code_view_region(&b->view, s->region), s->start),
			  UNKNOWN, count);
	}
	write_places(&w->rows);
}

static void write_targets(struct flow *f, const struct block_order *o)
{
	struct edge_writer *w = xcalloc(1, sizeof(*w));

	w->rows.flow = f;
	w->order = o;
	target_counts_sum(&f->tally.targets);
	write_edges(w);
	write_arrivals(w);
	target_counts_free(&f->tally.targets);
	VEC_FREE(&w->arrivals);
	free(w);
}

void tally_write(struct flow *f)
{
	struct tally *t = &f->tally;

	if (!keyset_count(&t->threads))
		return;
	if (!t->table) {
		t->table = table_new();
		t->columns = entry_columns_new();
	}
	const struct cs_row_thread thread = f->rows->threads.at[0];
	struct block_order order = order_blocks(&f->blocks);

	tally_settle(f);
	write_counts(f, &order);
	if (f->config->keeps_paths)
		write_targets(f, &order);
	row_buffer_set_thread(f->rows, thread);
	keyset_clear(&t->threads);
	free(order.by_rank);
	free(order.ranks);
	free(order.regions);
}
