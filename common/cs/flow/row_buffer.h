/* Gathers flow rows into a table. etm4/fast_path.c explains marks, stamps and jump slots. */
#ifndef CS_FLOW_ROW_BUFFER_H
#define CS_FLOW_ROW_BUFFER_H
#include "cs/flow/block_cache.h"
#include "table/table.h"

struct cs_row_thread {
	int32_t cpu, id, pid, tid;
	int64_t el;
	uint64_t fragment;
	const char *comm;
};

struct cs_row_time {
	uint64_t time, ts;
};

enum { JUMP_SLOT_BITS = 14, JUMP_MARK_BITS = 64 - 2 * BLOCK_CACHE_NUMBER_BITS };

struct row_buffer {
	uint32_t first_mark; /* of entry 0. Its high half is this table's stamp, never 0 */
	uint32_t count, entry_count;
	bool for_stacks;		/* leave out the fields that stacks can do without */
	uint16_t index[TABLE_ROWS_MAX]; /* each row's entry */
	/*
	 * Each entry's edge. The high half is the block that an indirect branch went to, or else 0,
	 * whose entry is all zeros. There is room to prefetch past the last.
	 */
	uint64_t entry_edges[TABLE_ROWS_MAX + 64];
	uint64_t jump_slots[1 << JUMP_SLOT_BITS]; /* each is an edge, a block and their mark */

	/* Runs of rows: each value, and the row from which it holds. There is always one. */
	VEC(struct cs_row_thread) threads;
	VEC(uint32_t) thread_from;
	VEC(struct cs_row_time) times;
	VEC(uint32_t) time_from;
	struct {
		VEC(struct value) values;
		VEC(uint32_t) rows;
	} details[DETAIL_COUNT];
};

struct row_buffer *row_buffer_new(void);
void row_buffer_free(struct row_buffer *r);

/* These hold for the rows from here on. */
void row_buffer_set_thread(struct row_buffer *r, struct cs_row_thread row_thread);
void row_buffer_set_time(struct row_buffer *r, struct cs_row_time row_time);

/*
 * Returns the edge's mark. An edge that is new to this table gets `*next_mark`, which then rises.
 * That is hard to predict, so this does not branch.
 */
static inline uint32_t row_buffer_mark(struct row_buffer *r, struct block_edge *edges,
				       uint32_t edge, uint32_t first_mark, uint32_t *next_mark)
{
	uint32_t mark = edges[edge].mark, fresh = mark < first_mark;

	mark = fresh ? *next_mark : mark;
	edges[edge].mark = mark;
	r->entry_edges[(uint16_t)*next_mark] = edge;
	*next_mark += fresh;
	return mark;
}

/* The same for a taken indirect branch and the block that it went to. */
static inline uint32_t row_buffer_jump_mark(struct row_buffer *r, uint32_t edge, uint32_t block,
					    uint32_t *next_mark)
{
	uint64_t key = (uint64_t)edge << BLOCK_CACHE_NUMBER_BITS | block;
	uint64_t *slot = &r->jump_slots[key * 0x9e3779b97f4a7c15 >> (64 - JUMP_SLOT_BITS)];
	uint64_t offered = key << JUMP_MARK_BITS | bits(*next_mark, JUMP_MARK_BITS - 1, 0);
	uint32_t fresh = (*slot ^ offered) >> 16 != 0;
	uint64_t chosen = fresh ? offered : *slot;

	*slot = chosen;
	r->entry_edges[(uint16_t)*next_mark] = (uint64_t)block << 32 | edge;
	*next_mark += fresh;
	return (uint32_t)chosen;
}

/* How many more rows fit. Each may need an entry, and some entries have lost their rows. */
static inline uint32_t row_buffer_room(const struct row_buffer *r)
{
	return TABLE_ROWS_MAX - MAX(r->count, r->entry_count);
}

/* Adds a row. The table must not be full. */
static inline void row_buffer_add(struct row_buffer *r, struct block_cache *b, uint32_t edge)
{
	uint32_t next_mark = r->first_mark + r->entry_count;

	r->index[r->count++] =
		(uint16_t)row_buffer_mark(r, b->edges, edge, r->first_mark, &next_mark);
	r->entry_count = next_mark - r->first_mark;
}

/* The same for a taken indirect branch. */
static inline void row_buffer_add_jump(struct row_buffer *r, uint32_t edge, uint32_t block)
{
	uint32_t next_mark = r->first_mark + r->entry_count;

	r->index[r->count++] = (uint16_t)row_buffer_jump_mark(r, edge, block, &next_mark);
	r->entry_count = next_mark - r->first_mark;
}

/* Gives the last row a detail. The bytes of the value must last until the table is written. */
void row_buffer_detail(struct row_buffer *r, enum flow_detail detail, struct value v);

/* Adds the fields that are in runs. */
void row_buffer_fill(const struct row_buffer *r, struct table *t);

enum { ROW_BUFFER_WARM_FROM = 8192 }; /* entries */

/*
 * Writing a table of many entries drives the fast path's data out of the CPU's cache. Fetching it
 * in order is far faster than missing it line by line, if enough of it will be used.
 */
void row_buffer_warm(const struct row_buffer *r, const struct block_cache *b);
/* Starts the next table. */
void row_buffer_clear(struct row_buffer *r, struct block_cache *b);
#endif
