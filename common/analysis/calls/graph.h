/*
 * The cost of each function, and of each pair of a caller and its callee. It is a sink for the
 * replay.
 *
 * A function that ends in a tail call has left the machine's stack, but its reader still thinks of
 * it as the caller. So here it stays the caller until its callee returns.
 */
#ifndef ANALYSIS_CALLS_GRAPH_H
#define ANALYSIS_CALLS_GRAPH_H
#include "analysis/calls/calls.h"

/* As in `function` rows. The totals of all the scopes that have one name and binary add up. */
struct call_cost {
	uint64_t calls, self, total, with_tail_calls;
};

/*
 * Under recursion an instruction lies below several frames of a subject, but it counts once: for
 * the caller of the outermost frame, and for the callee of the innermost.
 */
struct call_edge {
	const struct call_scope *caller; /* NULL if it is not known */
	const struct call_scope *callee;
	uint64_t calls;
	uint64_t of_callee; /* its part of the cost of the callee's subject */
	uint64_t of_caller; /* its part of the cost of the caller's subject */
};

struct call_graph {
	struct call_capture capture;
	const struct call_cost *costs; /* of each scope */
	const uint32_t *subjects;
	const struct call_edge *edges; /* those with a subject at either end, in no order */
	size_t edge_count;
};

#define CALL_NO_SUBJECT UINT32_MAX

struct call_graph_reader {
	/*
	 * A subject is a set of scopes that are asked about as one function. This gives each scope
	 * its subject's number, which is below the count of scopes, or CALL_NO_SUBJECT. It is NULL
	 * if no edges are wanted.
	 */
	void (*choose_subjects)(void *arg, const struct call_capture *capture, uint32_t *subjects);
	/* Gets each capture's graph, which lasts only for the call. */
	void (*take)(void *arg, const struct call_graph *graph);
	void *arg;
	bool joins_binaries; /* in totals, functions of one name are one even across binaries */
};

struct call_sink *call_graph_open(const struct call_graph_reader *reader);
#endif
