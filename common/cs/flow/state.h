/*
 * The inside of a flow. Besides flow's own files only the ETMv4 engine uses `struct flow`, because
 * its fast path adds rows by itself. Other engines call the functions of flow.h.
 */
#ifndef CS_FLOW_STATE_H
#define CS_FLOW_STATE_H
#include "cs/flow/flow.h"
#include "cs/flow/tally.h"

/* An entry that may pass to another worker, so it has regions, not their numbers. */
struct flow_loose_entry {
	struct flow_entry entry;
	struct code_region where, target_where;
};

struct flow_held_row {
	struct flow_loose_entry loose;
	struct value details[DETAIL_COUNT];
};

enum { FLOW_HELD_MAX = 4, FLOW_CARRIED_MAX = 24 };

/* What tells a virtual machine's code from the host's. See context.c. */
struct flow_guest {
	bool is_running;
	bool in_kernel_half; /* the latest range or missing code, at this exception level */
	int32_t thread;	     /* the one that left a guest's EL0, */
	uint64_t resumes_at; /* and where; or 0 and 0 */
};

/* All that one part of a chunk hands to the next. Compared as bytes: unused ones are zeros. */
struct flow_state {
	struct cs_context context;
	struct flow_guest guest;
	bool has_ts, ts_unsound;
	uint64_t ts;
	bool ever_synced, saw_bytes; /* the second: bytes before the first sync, not yet reported */
	bool in_gap; /* a gap row already stands for whatever is skipped until the next sync */

	/* The last range's binary, and where its code says execution goes on; or NULL and 0. */
	const struct machine_binary *expected_by;
	uint64_t expected;

	/* held[0] waits for its target or its cycle count. The others are events that came after
	 * it. */
	bool wants_target, held_confirmed;
	uint8_t held_count;
	struct cs_row_thread held_thread;
	struct cs_row_time held_time;
	struct flow_held_row held[FLOW_HELD_MAX];

	/* Between parts, the unconfirmed rows before those are parked or else, if few, carried. */
	bool has_parked;
	uint8_t carried_count;
	struct flow_loose_entry carried[FLOW_CARRIED_MAX];
};

struct flow {
	const struct decode_config *config;
	struct block_cache blocks;
	struct row_buffer *rows;
	struct entry_columns *columns;
	struct tally tally;
	uint32_t non_ranges; /* among the rows of the current table */
	uint64_t joined;     /* the ranges in those rows, less one for each row */
	struct table *table;
	struct flow_output output;
	struct code_stats *code;
	uint64_t serial; /* of the capture that `blocks` is for */
	uint64_t rows_flushed;
	uint64_t epoch; /* changes whenever entries or edges are numbered afresh */

	/* See suspect.c. Rows have numbers that go on from table to table. */
	uint64_t unconfirmed_from;
	VEC(struct flow_span) suspects; /* in `table` and `rows` */
	bool table_waits;
	struct table *unconfirmed; /* the end of `table`, on its way to be parked */

	/* Of the current part. */
	const struct chunk_part *part;
	struct flow_state *state;
	struct decode_stats *stats;
	const uint8_t *at; /* the current packet */
	struct chunk_part_locator locator;
	struct machine_thread thread;
	struct cs_row_thread row_thread;
	struct cs_row_time row_time;
};

/* Takes a timestamp, unless that needs flow_timestamp. No row may be held. */
bool flow_quick_timestamp(struct flow *f, uint64_t ticks);
/* Whether timestamps that rise to this one leave the thread and the view as they are. */
bool flow_keeps_view_until(const struct flow *f, uint64_t ticks);
/* Takes `count` such timestamps at once, if no row needs them. */
void flow_pass_timestamps(struct flow *f, uint64_t first, uint64_t last, uint64_t count);
/* Adds the row of a block's edge. Returns false if that takes flow_range instead. */
bool flow_edge(struct flow *f, uint32_t edge);
/* Tells of rows that hold this many more ranges than one each. Accounts count the ranges. */
static inline void flow_count_joined(struct flow *f, int64_t ranges)
{
	f->joined += (uint64_t)ranges;
	f->stats->rows += (uint64_t)ranges;
}

/* After adding rows directly, an engine tells with this which range came last. */
void flow_note_range(struct flow *f, const struct flow_entry *range);
/* And with this, how many rows of the row buffer came before the last stated address. */
void flow_confirm_rows(struct flow *f, uint32_t count);
#endif
