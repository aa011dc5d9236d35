/*
 * What all engines share: they say what the trace told them, and this makes the rows. It knows
 * the thread and the time, and holds a row back while its target or cycle count may still come.
 */
#ifndef CS_FLOW_FLOW_H
#define CS_FLOW_FLOW_H
#include "base/clock.h"
#include "cs/chunk_part.h"
#include "cs/decode_stats.h"
#include "cs/flow/entry_columns.h"

/* What holds for a whole capture. */
struct decode_config {
	uint64_t serial; /* differs for each capture, so that workers drop their caches */
	struct machine *machine;
	const char *capture; /* the name for its rows, or NULL */
	struct clock clock;  /* known only if the trace's ticks are the kernel's */
	bool from_linux;     /* a VMID may be a thread, and context ID 0 is the idle task */

	bool packets; /* list packets, not flow */
	bool summary; /* count the rows, but write none */
	bool opencsd; /* for ETMv4 and ETE too */
	bool plain;   /* leave out the fast path, for tests to hold it equal */
};

struct context {
	int8_t el; /* -1 if unknown */
	bool has_context_id, has_vmid;
	uint32_t context_id, vmid;
};

/* A row that can pass from one worker to another: its shape has no region numbers. */
struct loose_row {
	struct flow_entry shape;
	struct region where, target_where;
	struct value details[DETAILS];
};

enum { FLOW_HELD_MAX = 4 };

/* All that one piece of a chunk hands to the next. What is not in use is zeros. */
struct flow_state {
	struct context context;
	bool has_ts, ts_unsound;
	uint64_t ts;
	bool ever_synced, saw_bytes;
	bool excused; /* a gap row stands for whatever is skipped until the next sync */

	/* Where the code alone says that the last range led, if `led_from` is not NULL. */
	const struct binary *led_from;
	uint64_t led_to;
	/* The first is the row that waits. Others are events that came meanwhile. */
	bool wants_target;
	uint8_t held_count;
	struct row_thread held_thread;
	struct row_time held_time;
	struct loose_row held[FLOW_HELD_MAX];
};

struct flow {
	const struct decode_config *config;
	struct block_cache blocks;
	struct row_buffer *rows;
	struct entry_columns *entries;
	uint32_t non_ranges; /* among the rows in hand */
	struct table *table;
	/* Gets each table that is complete, which is never empty. */
	void (*emit)(void *arg, struct table *t);
	void *emit_arg;
	struct code_stats *code;
	uint64_t serial;
	uint64_t rows_flushed;
	uint64_t epoch; /* changes whenever entries or edges are numbered afresh */

	/* Of the piece in hand. */
	const struct chunk_part *part;
	struct flow_state *state;
	struct decode_stats *stats;
	const uint8_t *at; /* the engine keeps this at the packet in hand */
	struct chunk_part_locator locator;
	struct machine_thread thread;
	struct row_thread row_thread;
	struct row_time row_time;
};

/* `f` is all zeros but `emit`, which the caller sets. */
void flow_init(struct flow *f);
void flow_free(struct flow *f);
/* Writes the rows that are not held back. */
void flow_flush(struct flow *f);

/* Around each piece. `config` and `code` must be set. */
void flow_resume(struct flow *f, const struct chunk_part *part, struct flow_state *state,
		 struct decode_stats *stats);
/* Comes after any timestamp that was found by looking ahead. */
void flow_start(struct flow *f);
void flow_suspend(struct flow *f);

/* Empties the caches if they are full. Blocks and edges are not to be kept across this call. */
void flow_trim_caches(struct flow *f);

/* Whether the next range must go through flow_range, and not straight into the rows. */
static inline bool flow_holds(const struct flow *f)
{
	return f->state->held_count;
}

/* Of `context`, the fields that are given replace the old ones. */
void flow_context(struct flow *f, struct context context);
void flow_timestamp(struct flow *f, uint64_t ticks);
/* The chunk's first timestamp, for the rows before it. */
void flow_first_timestamp(struct flow *f, uint64_t ticks);
void flow_cycles(struct flow *f, uint64_t cycles);

/* Execution goes on at this address, which settles the target of a row that waits for one. */
void flow_target(struct flow *f, uint64_t address);
/* The same for an address that the trace states. If the code led elsewhere, that is a gap. */
void flow_arrive(struct flow *f, uint64_t address);
/* That row is a return from an exception. */
void flow_exception_return(struct flow *f);

/* Adds the row of a block's edge, if it has all that it needs. Otherwise call flow_range. */
bool flow_edge(struct flow *f, uint32_t edge);
/* For an engine that adds rows by itself: this range was the last. */
void flow_note_range(struct flow *f, const struct flow_entry *range);
/* A walk that failed gives what it covered and a gap, whose reason this returns. */
const char *flow_range(struct flow *f, struct flow_entry range);
/* So many instructions ran by a path that is not known. `start` may be UNKNOWN, and `insns` 0. */
void flow_q(struct flow *f, uint64_t start, enum isa isa, uint32_t insns, uint64_t target);
/* `return_address` may be UNKNOWN. */
void flow_exception(struct flow *f, unsigned number, uint64_t return_address);
void flow_trace_on(struct flow *f);
/* A row that does not move execution. It may be NULL for no details. */
void flow_event(struct flow *f, enum row_kind kind, const struct value details[DETAILS]);
/* A row for each of the unit's numbered events whose bit is set. */
void flow_events(struct flow *f, unsigned mask);

/* A gap whose cause was counted before. `address` may be UNKNOWN. */
void flow_gap(struct flow *f, const char *reason, uint64_t address);
/* The code has an indirect branch, but the trace gives no target. Returns the gap's reason. */
const char *flow_missing_target(struct flow *f);
/* Trace was lost here: counts it, and gives a gap. */
void flow_loss(struct flow *f, enum loss_kind loss);
/* Bytes that cannot be decoded for want of a sync. */
void flow_skip(struct flow *f, size_t bytes);
void flow_synced(struct flow *f);

/* For flow's own files. */

/* Works out `row_thread`, `row_time` and the view again. */
void flow_refresh(struct flow *f, bool thread_changed);
/* Gives `row_thread` and `row_time` to the rows from here on. */
void flow_publish(struct flow *f);

static inline uint64_t flow_offset(struct flow *f)
{
	return chunk_part_offset(f->part, &f->locator, f->at);
}

static inline const struct binary *flow_binary(const struct flow *f, uint16_t region)
{
	return code_view_region(&f->blocks.view, region)->binary;
}
#endif
