/*
 * Makes flow rows of what an engine reads in the trace. A flow keeps track of the thread and the
 * time, and holds a row back while its target or its cycle count may still come.
 */
#ifndef CS_FLOW_FLOW_H
#define CS_FLOW_FLOW_H
#include "base/clock.h"
#include "cs/chunk_part.h"
#include "cs/decode_stats.h"
#include "cs/flow/walk.h"
#include "cs/probe.h"
#include "table/value.h"

/* What holds for a whole capture. */
struct decode_config {
	uint64_t serial; /* differs for each capture, so that workers drop their caches */
	struct machine *machine;
	const char *capture; /* the name for its rows, or NULL */
	struct clock clock;  /* known only if the trace's ticks are the kernel's */
	bool from_linux;     /* a VMID may be a thread, and context ID 0 is the idle task */
	struct probe probe;
	bool timestamps; /* the event asked for them, whatever the units' registers say */

	bool has_spaces; /* some dumps are only for some exception levels or security states */
	bool packets;	 /* list packets, not flow */
	bool summary;	 /* count the rows, but write none */
	bool counts;	 /* write each distinct range once, with `times`; see tally.h */
	bool keeps_threads, keeps_paths; /* apart in those counts */
	bool for_stacks; /* leave out fields, and targets that the next row starts at */
	bool opencsd;	 /* for ETMv4 and ETE too */
	bool plain;	 /* leave out the fast path, so that tests can compare the two */
};

struct flow;
struct flow_state;

/* Where a flow's tables go. None is empty. suspect.c explains parking. */
struct flow_output {
	void (*write)(void *arg, struct table *t);
	/* Keeps the table with the current chunk, after any that are parked there already. */
	void (*park)(void *arg, struct table *t);
	/* Writes the current chunk's parked tables, if it has any. */
	void (*release)(void *arg, bool suspect);
	void *arg;
};

/* The rows with numbers from `from` to `to` - 1. */
struct flow_span {
	uint64_t from, to;
};

/* Gives the ranges in these spans the field `suspect`. `first` is the number of the first row. */
void flow_mark_suspect(struct table *t, const struct flow_span *spans, size_t count,
		       uint64_t first);

struct flow *flow_new(struct flow_output output);
void flow_free(struct flow *f);
/* Sets the capture of the parts that follow, and where their use of code is counted. */
void flow_open(struct flow *f, const struct decode_config *config, struct code_stats *code);
/* Writes the rows that are not held back. */
void flow_flush(struct flow *f);
/* The same, and the counts too. */
void flow_flush_counts(struct flow *f);

/* Call these before and after the engine reads a part. */
void flow_resume(struct flow *f, const struct chunk_part *part, struct flow_state *state,
		 struct decode_stats *stats);
void flow_suspend(struct flow *f);

/* An engine first looks ahead for a timestamp if one is wanted, and then calls flow_start. */
bool flow_wants_first_timestamp(const struct flow *f);
void flow_first_timestamp(struct flow *f, uint64_t ticks);
void flow_start(struct flow *f);
/* Empties the caches if they are full. No number of a block or an edge outlasts this call. */
void flow_trim_caches(struct flow *f);
/* The calls that follow are about the packet at this place in the part. */
void flow_packet(struct flow *f, const uint8_t *at);

/* The code that the current thread sees, and the times for which that view and thread hold. */
struct code_view *flow_view(struct flow *f);
void flow_view_times(const struct flow *f, uint64_t *from, uint64_t *until);

/* Sets the exception level, and those IDs that `context` has. */
void flow_context(struct flow *f, struct cs_context context);
void flow_timestamp(struct flow *f, uint64_t ticks);
/* Gives the rows that follow exactly this time, or for UNKNOWN none. A tick is `scale` cycles of
 * the probe's clock. */
void flow_date(struct flow *f, uint64_t ticks, unsigned scale);
void flow_cycles(struct flow *f, uint64_t cycles);

/* Execution goes on at this address, which settles the target of a row that waits for one. */
void flow_target(struct flow *f, uint64_t address);
/* The same for an address that the trace states. If the code led elsewhere, that is a gap. */
void flow_arrive(struct flow *f, uint64_t address);
/* The trace has stated where execution stands, so a later misfit spares the rows so far. */
void flow_confirm(struct flow *f);
/* The branch that waits for its target was a return from an exception. */
void flow_exception_return(struct flow *f);

/* Adds a range. If its walk failed, a gap follows, whose reason this returns; else NULL. */
const char *flow_range(struct flow *f, struct flow_entry range);
/* `insns` ran by a path that is not known. `start` may be UNKNOWN, and `insns` 0. */
void flow_q(struct flow *f, uint64_t start, enum isa isa, uint32_t insns, uint64_t target);
/* `return_address` may be UNKNOWN. */
void flow_exception(struct flow *f, unsigned number, uint64_t return_address);
void flow_trace_on(struct flow *f);
/* Adds a row that does not move execution. `details` may be NULL. */
void flow_event(struct flow *f, enum cs_row_kind kind, const struct value details[DETAIL_COUNT]);
/* The same for one that tells of the instruction at `address`, unless that is UNKNOWN. */
void flow_event_at(struct flow *f, enum cs_row_kind kind, uint64_t address,
		   struct value details[DETAIL_COUNT]);
/* A row for each of the unit's numbered events whose bit is set. */
void flow_events(struct flow *f, unsigned mask);

/* Adds a gap, and counts no loss. `address` may be UNKNOWN. */
void flow_gap(struct flow *f, const char *reason, uint64_t address);
/* The code has an indirect branch, but the trace gives no target. Returns the gap's reason. */
const char *flow_missing_target(struct flow *f);
/* Trace was lost here. Counts that, and adds a gap which lasts until the next sync. */
void flow_loss(struct flow *f, enum loss_kind loss);
/* The same for a protocol that goes on without a sync. `offset` is in the capture. */
void flow_loss_in_sync(struct flow *f, enum loss_kind loss, uint64_t offset);
/* Bytes that cannot be decoded for want of a sync. */
void flow_skip(struct flow *f, size_t bytes);
void flow_synced(struct flow *f);
#endif
