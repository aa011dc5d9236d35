/* The time of each instruction of one CPU, from the timestamps on either side of it. */
#ifndef ANALYSIS_CALLS_CPU_CLOCK_H
#define ANALYSIS_CALLS_CPU_CLOCK_H
#include "analysis/calls/queue.h"

/* From the least to the most wanted. */
enum clock_unit { CLOCK_INSNS, CLOCK_TICKS, CLOCK_NS };

struct moment {
	uint64_t time; /* UNKNOWN before any timestamp */
	bool interpolated;
};

struct clock_mark {
	uint64_t position; /* instructions before it */
	uint64_t time;
	uint64_t after_pause; /* the trace stopped at some point since the mark before */
};

/* All zeros is a clock with no timestamps. */
struct cpu_clock {
	enum clock_unit unit;
	uint64_t first_time;
	uint64_t position; /* the caller counts, both while marking and while reading */

	struct queue marks;
	struct clock_mark before, after;
	bool paused, has_after;
	uint64_t busy_time, busy_insns; /* between marks with no pause */
};

/*
 * A row at the current position has this time. Repeats, and other units than the first, are fine.
 */
void clock_mark(struct spool *s, struct cpu_clock *c, enum clock_unit unit, uint64_t time);

static inline void clock_pause(struct cpu_clock *c)
{
	c->paused = true;
}

void clock_rewind(struct spool *s, struct cpu_clock *c);
/* When the instruction at the current position began. */
struct moment clock_starting(struct spool *s, struct cpu_clock *c);
/* When the one before it ended, which is earlier if the trace paused there. */
struct moment clock_ending(struct spool *s, struct cpu_clock *c);

const char *clock_unit_name(enum clock_unit unit);
#endif
