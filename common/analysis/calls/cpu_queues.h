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
struct leg {
	uint32_t first, last;
	uint64_t insns;
};

enum { STRETCH_LEGS_MAX = 1024 };

/* What one thread did on one CPU without a break. Any events come first. */
struct stretch {
	uint64_t time, arrival; /* the order */
	const char *comm;
	int32_t cpu, pid, tid;
	int32_t el;
	uint64_t thread; /* from 0 */
	uint64_t next;	 /* where its last leg led, or UNKNOWN; the others lead to the leg after */
	uint64_t count;
	struct leg legs[];
};

/* The context of a row. */
struct whence {
	int32_t cpu, id, pid, tid;
	int64_t el; /* wide, so that there is no padding to compare */
	const char *comm;
};

struct lane {
	struct queue stretches;
	struct lane_clock clock;
	uint64_t time;	      /* the latest, in the unit of its clock */
	struct lane *sibling; /* of the same CPU; see lanes_select */
	bool paused;	      /* the next stretch must be told */
	struct whence last;   /* of its latest row */
};

struct lane_head {
	struct lane *lane;
	const struct stretch *stretch;
};

/* All zeros is empty. */
struct lanes {
	struct spool spool;
	VEC(struct lane *) all;
	struct keyset sources, threads, comms;
	VEC(struct lane *) of_source;
	VEC(uint64_t) thread_time;
	uint64_t arrivals;
	VEC(struct lane_head) heap;
	bool top_given;
};

/*
 * The lane for rows from here on. One CPU has several if its time falls, as it does when each
 * thread was recorded into a buffer of its own.
 */
struct lane *lanes_select(struct lanes *l, const struct whence *w, uint64_t time);
/* Fills in who a stretch belongs to. */
void lanes_label(struct lanes *l, struct stretch *s, const struct whence *w);
/* Queues a copy of the stretch. `time` is that of its last row, or UNKNOWN. */
void lanes_add(struct lanes *l, struct lane *lane, struct stretch *s, uint64_t time);

void lanes_rewind(struct lanes *l);
/* The next stretch and its lane, or NULL. It is valid until the next call. */
const struct stretch *lanes_next(struct lanes *l, struct lane **lane);
void lanes_free(struct lanes *l);
#endif
