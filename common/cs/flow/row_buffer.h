/* Gathers flow rows into a table: an entry for each distinct edge, and runs for all the rest. */
#ifndef CS_FLOW_ROW_BUFFER_H
#define CS_FLOW_ROW_BUFFER_H
#include "cs/flow/block_cache.h"
#include "table/table.h"

struct row_thread {
	int32_t cpu, id, pid, tid;
	int64_t el;
	uint64_t fragment;
	const char *comm;
};

struct row_time {
	uint64_t time, ts;
};

/* The fields that few rows have. */
enum detail {
	DETAIL_CYCLES,
	DETAIL_NUMBER,
	DETAIL_NAME,
	DETAIL_RETURN_ADDRESS,
	DETAIL_REASON,
	DETAIL_ADDRESS,
	DETAIL_OFFSET,
	DETAIL_VALUE,
	DETAIL_MASTER,
	DETAIL_CHANNEL,
	DETAIL_SIZE,
	DETAIL_MARKER,
	DETAILS,
};

enum { JUMP_SLOT_BITS = 14, JUMP_MARK_BITS = 64 - 2 * BLOCK_CACHE_NUMBER_BITS };

struct row_buffer {
	/* Of the table in hand: its stamp, which rises and is never 0, << 16. */
	uint32_t first_mark;
	uint32_t count, entry_count;
	uint16_t index[TABLE_ROWS_MAX];
	/*
	 * An entry's edge; and in the high half the block that an indirect branch went to, or else
	 * 0, whose shape is all zeros. There is room to prefetch past the last.
	 */
	uint64_t entries[TABLE_ROWS_MAX + 64];

	/*
	 * A large program has too many pairs of branch and target to keep, so they last for one
	 * table. A slot holds an edge, a block and their mark. A pair that loses its slot gets one
	 * more entry, which does no harm.
	 */
	uint64_t jump_slots[1 << JUMP_SLOT_BITS];

	/* Each with the row from which it holds. There is always one. */
	VEC(struct row_thread) row_thread;
	VEC(uint32_t) thread_from;
	VEC(struct row_time) row_time;
	VEC(uint32_t) time_from;
	struct {
		VEC(struct value) values;
		VEC(uint32_t) rows;
	} details[DETAILS];
};

struct row_buffer *row_buffer_new(void);
void row_buffer_free(struct row_buffer *r);

/* For the rows from here on. */
void row_buffer_set_thread(struct row_buffer *r, struct row_thread row_thread);
void row_buffer_set_time(struct row_buffer *r, struct row_time row_time);

/*
 * Returns the edge's mark, whose low half is its entry; `*next_mark` is given to one that has
 * none. Whether it has is hard to predict, so this does not branch.
 */
static inline uint32_t row_buffer_mark(struct row_buffer *r, struct edge *edges, uint32_t edge,
				       uint32_t first_mark, uint32_t *next_mark)
{
	uint32_t mark = edges[edge].mark, fresh = mark < first_mark;

	mark = fresh ? *next_mark : mark;
	edges[edge].mark = mark;
	r->entries[(uint16_t)*next_mark] = edge;
	*next_mark += fresh;
	return mark;
}

/* The like for a taken indirect branch. */
static inline uint32_t row_buffer_jump_mark(struct row_buffer *r, uint32_t edge, uint32_t block,
					    uint32_t *next_mark)
{
	uint64_t key = (uint64_t)edge << BLOCK_CACHE_NUMBER_BITS | block;
	uint64_t *slot = &r->jump_slots[key * 0x9e3779b97f4a7c15 >> (64 - JUMP_SLOT_BITS)];
	uint64_t offered = key << JUMP_MARK_BITS | bits(*next_mark, JUMP_MARK_BITS - 1, 0);
	uint32_t fresh = (*slot ^ offered) >> 16 != 0;
	uint64_t chosen = fresh ? offered : *slot;

	*slot = chosen;
	r->entries[(uint16_t)*next_mark] = (uint64_t)block << 32 | edge;
	*next_mark += fresh;
	return (uint32_t)chosen;
}

/* There must be room. */
static inline void row_buffer_add(struct row_buffer *r, struct block_cache *b, uint32_t edge)
{
	uint32_t next_mark = r->first_mark + r->entry_count;

	r->index[r->count++] =
		(uint16_t)row_buffer_mark(r, b->edges, edge, r->first_mark, &next_mark);
	r->entry_count = next_mark - r->first_mark;
}

/* For the last row. The bytes of the value must last. */
void row_buffer_detail(struct row_buffer *r, enum detail detail, struct value v);

/* Adds the fields that are in runs. */
void row_buffer_fill(const struct row_buffer *r, struct table *t);

/* Starts the next table. */
void row_buffer_clear(struct row_buffer *r, struct block_cache *b);
#endif
