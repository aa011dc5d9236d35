/*
 * How flow rows are kept until they can be replayed. There are billions, so they are reduced:
 *
 *   row	a range of instructions up to a branch, or an event
 *   block	a distinct row, cut where it passes from one scope into another	(blocks.c)
 *   run	blocks that followed each other in one scope, or one event	(flow_input.c)
 *   slice	the runs of one thread on one CPU without a break		(flow_input.c)
 *   nest	runs of a slice that make up whole calls			(nests.c)
 *
 * Rows are in order only within a CPU. So each CPU of each capture queues its slices and its
 * timestamps (cpu_queues.c, cpu_clock.c), in memory or on disk (page_queue.h). At the end the
 * queues are merged by time, and each slice moves its thread's stack on (replay.c, stack.c).
 * paths_internal.h tells how a jump to another frame or stack is followed.
 */
#ifndef ANALYSIS_CALLS_INTERNAL_H
#define ANALYSIS_CALLS_INTERNAL_H
#include "analysis/calls/calls.h"
#include "analysis/flow_reader.h"
#include "base/page_queue.h"

/* blocks.c */

enum block_kind {
	/* Instructions, by how control leaves them. A branch that was not taken is plain. */
	BLOCK_PLAIN,
	BLOCK_INDIRECT,
	BLOCK_CALL,
	BLOCK_RETURN,
	BLOCK_ERET,
	BLOCK_UNKNOWN_PATH,
	/* Events. */
	BLOCK_EXCEPTION,
	BLOCK_PAUSE,
	BLOCK_GAP,
	BLOCK_IGNORED,
};

struct call_block {
	struct call_place start; /* an exception has its return address here, */
	union {
		uint64_t end;	    /* and its target here */
		const char *reason; /* of a gap */
	};
	uint8_t kind;
	uint8_t last_size; /* of its last instruction */
	bool at_entry;	   /* it starts where its function does */
	bool continues;	   /* the next block holds more of the same row */
	bool may_switch;   /* its last branch may lead to another stack */
	bool is_landing;   /* a longjmp may lead here */
	uint64_t insns;
};

/*
 * A row as the inner loop needs it. It joins the run before it if that run's last row has a `next`
 * equal to this `start`, and a `scope_out` equal to this `scope_in`.
 */
struct call_step {
	uint64_t start, next;
	uint32_t insns;
	uint32_t block;		      /* with STEP_UNLEARNED, the number of its row group */
	uint32_t scope_in, scope_out; /* a scope's number, or one of the two below */
};

#define STEP_UNLEARNED (UINT32_C(1) << 31) /* no row of it has been met, so it has no block */
#define NEVER_JOINS UINT32_MAX	   /* the scope_in of an event, or of a row of several blocks */
#define RUN_ENDED (UINT32_MAX - 1) /* the scope_out of a call, a return and the like */

/* What nests.c needs of a block. It is small, so that a program's stay in the CPU's cache. */
struct block_outline {
	uint64_t start, end;
};

struct call_blocks {
	VEC(struct call_block) all;
	VEC(struct block_outline) outlines; /* of those */
	VEC(uint32_t) scope_numbers;	    /* likewise */
	struct programs *programs;
	bool inlines;
	HASH_MAP(struct short_row) short_rows;
	struct keyset other_rows;
	VEC(struct row_blocks) of_other_rows;
	struct flow_reader reader; /* of the current table */
	struct keyset areas;	   /* see nests.c */
	struct keyset scope_keys, strings;
	VEC(struct call_scope *) scopes;
	struct call_place unknown; /* for the frame that stands for callers that are not known */
	struct arena arena;
};

/* The numbers of the blocks that stand for a pause in the trace, and for a nest. */
enum { PAUSE_BLOCK, NEST_BLOCK };

static inline bool block_has_insns(const struct call_block *b)
{
	return b->kind < BLOCK_EXCEPTION;
}

void call_blocks_init(struct call_blocks *b, struct programs *programs, bool inlines);
/* No more rows will come, so it frees what finds their blocks. */
void call_blocks_close(struct call_blocks *b);
void call_blocks_free(struct call_blocks *b);
/* Row i of a flow table is step `(*step_of_row)[i]`. The arrays are in the table's arena. */
struct call_step *call_blocks_of_table(struct call_blocks *b, struct table *t,
				       const uint16_t **step_of_row);
/* Gives a step with STEP_UNLEARNED its block. Moves `all`. */
void call_blocks_learn(struct call_blocks *b, struct call_step *step);
/* The block of an event, with the return address or reason that its step lacks. Moves `all`. */
uint32_t call_blocks_of_event(struct call_blocks *b, uint32_t block,
			      struct flow_cursor *return_addresses, uint32_t row);

/* switch_code.c */

enum call_role call_role_of(const char *name);
bool call_block_may_switch(const struct call_block *b);

/* cpu_clock.c: the time of each instruction of one CPU, from the timestamps on either side. */

struct clock_mark {
	uint64_t position; /* instructions before it */
	uint64_t time;
	uint64_t after_pause; /* whether the trace stopped at some point since the mark before */
};

struct cpu_clock {
	enum call_clock unit;
	uint64_t first_time;
	uint64_t
		position; /* the caller counts instructions here, while marking and while reading */
	bool paused;	  /* and sets this where the trace stops */

	struct page_queue marks;
	struct clock_mark before, after; /* around the position */
	bool has_after;
	uint64_t busy_time, busy_insns; /* the sums between marks with no pause */
};

/* Notes the time at this position, if it is later than the last mark and has the same unit. */
void cpu_clock_mark(struct cpu_clock *c, enum call_clock unit, uint64_t time);
/* For a clock of cycles: this many have passed since the last call. */
void cpu_clock_count(struct cpu_clock *c, uint64_t position, uint64_t cycles);
void cpu_clock_rewind(struct cpu_clock *c);
/* When the instruction at this position began. The time is UNKNOWN if there are no marks. */
struct call_moment cpu_clock_starting(struct cpu_clock *c);
/* When the instruction before it ended, which is earlier if the trace paused in between. */
struct call_moment cpu_clock_ending(struct cpu_clock *c);

/* cpu_queues.c */

struct func_run {
	uint32_t first, last; /* blocks */
	uint64_t insns;
};

enum { SLICE_RUNS_MAX = CALL_NEST_RUNS_MAX, PREFETCH_RUNS = 16 };

struct thread_slice {
	uint64_t time, arrival; /* slices are replayed in the order of these */
	const char *comm;
	int32_t cpu, pid, tid, el;
	uint64_t is_muted; /* its rows were not selected */
	uint64_t position; /* instructions before it in the input of the section */
	uint64_t thread;   /* its number */
	uint64_t next; /* where the last run led, or UNKNOWN; each other led to the one after it */
	uint64_t count;
	struct func_run runs[]; /* any events come first */
};

struct cpu_queue {
	struct page_queue slices, nests;
	uint64_t nests_passed; /* in the replay: since the last one that was read */
	struct cpu_clock clock;
	struct cpu_clock cycles;   /* its time is the sum of the cycle counts so far */
	uint64_t cycles_spent;	   /* in the replay: how many of those were given to runs */
	uint64_t time;		   /* of its latest slice */
	struct cpu_queue *sibling; /* another queue of the same CPU; see cpu_queues_select */
	bool paused;		   /* the next slice must start with PAUSE_BLOCK */
	struct flow_context last;  /* of its latest row */
};

/* The flow of one capture: all rows of a section that have one value of `capture`. */
struct cpu_queues {
	const char *name;	       /* that value, or NULL */
	const char *path, *other_path; /* from its `capture` rows, which should agree */
	struct page_store *store;
	VEC(struct cpu_queue *) all;
	struct keyset sources, threads;
	VEC(struct cpu_queue *) of_source; /* the queue in use for each */
	VEC(uint64_t) thread_time;	   /* of the latest slice of each */
	uint64_t arrivals;
};

/* All that is kept of a section. Names and paths are interned in the strings of `blocks`. */
struct call_section {
	struct call_blocks blocks;
	struct page_store store;
	struct keyset names;
	VEC(struct cpu_queues *) captures;
	uint64_t insns; /* in all rows so far */
};

/* The queues of the capture with this name. They are added if it is new. */
struct cpu_queues *cpu_queues_of(struct call_section *section, const char *name);
void cpu_queues_free(struct cpu_queues *q);
/*
 * The queue for rows from here on. A CPU gets another whenever its time falls, as it does when
 * each thread was recorded into a buffer of its own.
 */
struct cpu_queue *cpu_queues_select(struct cpu_queues *q, const struct flow_context *context,
				    uint64_t time);
/* Fills in the thread and the CPU of a slice. */
void cpu_queues_label(struct cpu_queues *q, struct thread_slice *s,
		      const struct flow_context *context);
/* Queues a copy of the slice. `time` is that of its last row, or UNKNOWN. */
void cpu_queues_add(struct cpu_queues *q, struct cpu_queue *queue, struct thread_slice *s,
		    uint64_t time);
/* Rewinds the clocks, and visits all slices in the order of time. */
void cpu_queues_each(struct cpu_queues *q,
		     void (*visit)(void *arg, struct cpu_queue *queue,
				   const struct thread_slice *s),
		     void *arg);

/* nests.c */

struct packed_nest {
	uint64_t count, runs[];
};

/* Notes what it needs of the newest block. */
void nests_add_block(struct call_blocks *blocks);
/* Moves the slice's nests to the queue. For each it leaves a run whose `first` is NEST_BLOCK. */
void nests_fold(const struct call_blocks *blocks, struct thread_slice *s, struct page_queue *nests);
/* Passes `number` nests, and returns the last of them. NULL if it cannot be read. */
const struct packed_nest *nests_take(struct page_queue *nests, uint64_t number);
/* Whether its calls are still ordinary, after a plan has marked some blocks. */
bool nest_holds(const struct call_blocks *blocks, const struct packed_nest *nest);
void nest_unpack(const struct packed_nest *nest, struct func_run *runs);
void nest_unpack_scopes(const struct call_blocks *blocks, const struct packed_nest *nest,
			struct call_nested_run *runs);

/* flow_input.c */

struct flow_input *flow_input_new(struct call_section *section,
				  const struct calls_options *options);
void flow_input_table(struct flow_input *in, struct table *t, const uint8_t *selected);
/* Queues the slice that is open, and frees `in`. */
void flow_input_close(struct flow_input *in);

/* replay.c */

/* What stacks lack. All zeros is nothing. */
struct call_losses {
	struct findings restarts; /* by reason, with a count but no text */
	uint64_t too_deep;	  /* frames */
	uint64_t unknown;	  /* paths whose callers cannot be told */
	uint64_t alike;		  /* switches that may have resumed another fiber */
};

/* Tells the sink of one capture, and adds to `losses`. Fails if it lacks a clock that is needed. */
int call_replay(struct cpu_queues *queues, struct call_blocks *blocks,
		const struct calls_options *options, struct call_sink *sink,
		struct call_losses *losses, struct error *err);
#endif
