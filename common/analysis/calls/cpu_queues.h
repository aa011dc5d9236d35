/*
 * Holds a capture's flow until all of it is in, and gives it back in time order.
 *
 * Rows come in order only for each CPU, and a thread's next stretch may lie on a CPU whose trace is
 * still to come. So each CPU gets a lane of stretches, and the lanes are merged at the end.
 */
#ifndef ANALYSIS_CALLS_CPU_QUEUES_H
#define ANALYSIS_CALLS_CPU_QUEUES_H
#include "analysis/calls/blocks.h"
#include "analysis/calls/cpu_clock.h"

/* Blocks that ran one after another in one scope, or a single event. */
struct func_run {
	uint32_t first, last;
	uint64_t insns;
};

enum { SLICE_RUNS_MAX = 1024 };

/* What one thread did on one CPU without a break. Any events come first. */
struct thread_slice {
	uint64_t time, arrival; /* the order */
	const char *comm;
	int32_t cpu, pid, tid;
	int32_t el;
	uint64_t thread; /* from 0 */
	uint64_t next;	 /* where its last leg led, or UNKNOWN; the others lead to the leg after */
	uint64_t count;
	struct func_run runs[];
};

/* The context of a row. */
struct row_context {
	int32_t cpu, id, pid, tid;
	int64_t el; /* wide, so that there is no padding to compare */
	const char *comm;
};

struct cpu_queue {
	struct queue slices;
	struct cpu_clock clock;
	uint64_t time;		   /* the latest, in the unit of its clock */
	struct cpu_queue *sibling; /* of the same CPU; see cpu_queues_select */
	bool paused;		   /* the next stretch must be told */
	struct row_context last;   /* of its latest row */
};

struct cpu_queue_head {
	struct cpu_queue *queue;
	const struct thread_slice *slice;
};

/* All zeros is empty. */
struct cpu_queues {
	struct spool spool;
	VEC(struct cpu_queue *) all;
	struct keyset sources, threads, comms;
	VEC(struct cpu_queue *) of_source;
	VEC(uint64_t) thread_time;
	uint64_t arrivals;
	VEC(struct cpu_queue_head) heap;
	bool top_given;
};

/*
 * The lane for rows from here on. One CPU has several if its time falls, as it does when each
 * thread was recorded into a buffer of its own.
 */
struct cpu_queue *cpu_queues_select(struct cpu_queues *l, const struct row_context *w,
				    uint64_t time);
/* Fills in who a stretch belongs to. */
void cpu_queues_label(struct cpu_queues *l, struct thread_slice *s, const struct row_context *w);
/* Queues a copy of the stretch. `time` is that of its last row, or UNKNOWN. */
void cpu_queues_add(struct cpu_queues *l, struct cpu_queue *queue, struct thread_slice *s,
		    uint64_t time);

void cpu_queues_rewind(struct cpu_queues *l);
/* The next stretch and its lane, or NULL. It is valid until the next call. */
const struct thread_slice *cpu_queues_next(struct cpu_queues *l, struct cpu_queue **queue);
void cpu_queues_free(struct cpu_queues *l);
#endif
