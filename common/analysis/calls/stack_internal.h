/*
 * Follows the call stack of one thread.
 *
 * A thread's trace is a series of unbroken paths. A path may start deep in a stack, and shows the
 * callers only as it returns to them. So the flow is followed twice. The first time there is no
 * sink, and each path notes the callers that it returns to. The second time they are entered as
 * the path begins.
 */
#ifndef ANALYSIS_CALLS_STACK_INTERNAL_H
#define ANALYSIS_CALLS_STACK_INTERNAL_H
#include "analysis/calls/internal.h"

struct frame {
	const struct call_scope *scope; /* the innermost */
	uint64_t return_to;		/* UNKNOWN if the call was not seen */
	uint64_t landing;		/* where its latest setjmp returned */
	enum { FRAME_CALL, FRAME_EXCEPTION, FRAME_SIGNAL, FRAME_SIGNAL_RETURN } kind;

	/* For a handler: the stack's `last`, `next`, `last_el` and `old_comm`, to resume with. */
	const struct call_block *interrupted;
	uint64_t next;
	int32_t el;
	const char *comm;
};

/* All zeros is a thread that has not run. */
struct stack {
	bool known; /* whether `thread` is filled in */
	struct call_thread thread;
	VEC(struct frame) frames;
	const struct call_block
		*last; /* the block that ran last; its branch is yet to take effect */
	uint64_t next; /* where that branch leads, or UNKNOWN */
	int32_t last_el;
	struct call_moment ended; /* when that block ended, or the sink last heard of the thread */

	bool paused;	  /* the trace has been off since that block */
	bool interrupted; /* an exception has come since, which the next three describe */
	uint64_t handler, return_to; /* may be UNKNOWN */
	const char *old_comm;	     /* the thread's name when it came */

	bool running; /* a path is open */
	size_t path;
	uint32_t unseen; /* callers that the path has returned to, and whose calls it lacks */
	uint32_t depth;	 /* frames entered, with the inlined, unseen and those too deep to show */
};

/* What the stacks of a capture share. */
struct stacks {
	const struct call_blocks *blocks;
	uint32_t max_depth;
	struct call_sink *sink; /* NULL the first time */
	/* These two count only the second time. */
	struct findings *losses;
	uint64_t too_deep; /* frames */

	struct keyset callers;	  /* the links of lists of blocks, outermost first */
	VEC(uint32_t) callers_of; /* the list of each path */
	size_t paths;
};

/* Control comes to this block. The caller then updates `insns`, `last` and `next`. */
void call_stack_arrive(struct stacks *all, struct stack *s, const struct call_block *b);
void call_stack_event(struct stacks *all, struct stack *s, const struct call_block *event);
/* Leaves all frames. `reason` says why the stack is lost; NULL means that the trace has ended. */
void call_stack_end(struct stacks *all, struct stack *s, const char *reason);
#endif
