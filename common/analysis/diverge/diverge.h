/*
 * Finds where two runs of a program part. Each thread's trace is reduced to its ROUTE: the
 * stretches of straight code that it ran, named by function and offset, so that load addresses do
 * not matter. Handlers of exceptions and signals are left out, as they come at any time.
 *
 * It is a sink for analysis/calls with the option `straight`. Replay one capture, and then another.
 */
#ifndef ANALYSIS_DIVERGE_DIVERGE_H
#define ANALYSIS_DIVERGE_DIVERGE_H
#include "analysis/calls/backtrace.h"

/* An instruction of one of the runs. `program` may be NULL, and `off` UNKNOWN. */
struct diverge_place {
	const char *sym; /* NULL for the end of a thread's trace */
	struct program *program;
	uint64_t off;
	int64_t sym_off;
};

struct divergence {
	struct call_thread threads[2];
	uint64_t shared; /* instructions that both ran before, outside handlers */
	uint64_t gaps;	 /* that were bridged on the way */
	struct diverge_place
		last; /* the last that they share; its `sym` is NULL if there is none */
	struct diverge_place next[2];
	backtrace stack; /* at `last` */
};

struct diverge_totals {
	unsigned captures;
	uint64_t pairs, parted; /* of threads */
	uint64_t unpaired[2];
	uint64_t shared, uncompared; /* instructions; the latter lay around gaps */
};

/* `found` hears of each pair of threads that part. */
struct call_sink *diverge_open(void (*found)(void *arg, const struct divergence *d), void *arg);
/* Fails if the temporary file did. */
int diverge_totals(const struct call_sink *sink, struct diverge_totals *totals, struct error *err);
#endif
