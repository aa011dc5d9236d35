/* What call_bars.c keeps of the calls, and call_bars_json.c writes. */
#ifndef EXPORT_REPORT_CALL_BARS_INTERNAL_H
#define EXPORT_REPORT_CALL_BARS_INTERNAL_H
#include "export/report/parts_internal.h"

enum {
	BARS_MAX = 150000,
	SLOWEST = 3,	     /* calls of each function, as in armtrace slowest */
	SLOWEST_FAVOUR = 64, /* one of those counts as this many times as long */
};

/* The name and depth of a bar for a time when its fiber was parked. */
#define PARKED UINT32_MAX

struct bar {
	uint64_t begin, duration; /* from the timeline's origin */
	uint64_t order;		  /* of its entry, among all calls */
	uint32_t function, track, depth;
};

/* Those of a function, longest first. */
struct slowest {
	struct slow_call {
		uint64_t begin, duration, order, insns;
		uint32_t track, depth;
	} calls[SLOWEST];
	uint64_t count; /* of all its calls */
	double sum;	/* of their durations */
};

struct timeline {
	char *capture;
	enum call_clock clock;
	uint64_t origin, from, to; /* the last two bound what was selected */
};

/* A thread, or a fiber. */
struct track {
	uint32_t timeline, fiber, name; /* the last is its comm, from data_function */
	int32_t cpu, tid;
	uint32_t needed; /* the calls that have yet to end must be kept if they are less deep */
};

struct call_bars {
	struct call_sink sink;
	struct page_data *data;
	VEC(struct timeline) timelines;
	VEC(struct track) tracks;
	VEC(struct bar) bars;	     /* in the order of their ends */
	VEC(struct slowest) slowest; /* by function */
	uint64_t threshold, entered, calls;

	/* Of the current capture. */
	enum call_weight weight;
	struct timeline *timeline;
	struct stack_state *stacks;
	size_t stack_count;
	uint32_t *functions; /* of each scope */
};

/* Raises the threshold until at most `limit` bars are left. */
void call_bars_thin_out(struct call_bars *c, size_t limit);
#endif
