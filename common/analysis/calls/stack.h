/*
 * Follows the call stack of one thread.
 *
 * A trace may start deep in a stack, and shows the callers only as it returns to them. So the flow
 * is followed twice. The first time there is no sink, and each unbroken run of a thread notes the
 * callers that it came upon. The second time they are entered as the run begins.
 */
#ifndef ANALYSIS_CALLS_STACK_H
#define ANALYSIS_CALLS_STACK_H
#include "analysis/calls/thread.h"

enum { STACK_DEPTH_MAX = 65536 };

struct frame {
	const struct scope *scope; /* the innermost */
	uint64_t return_to;	   /* UNKNOWN if the call was not seen */
	uint64_t landing;	   /* where its latest setjmp returned */
	enum { FRAME_CALL, FRAME_EXCEPTION, FRAME_SIGNAL, FRAME_SIGNAL_RETURN } kind;

	/* For all but a call: what the thread was at. */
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
	const struct call_block *last; /* the branch that ends it has yet to take effect */
	uint64_t next;		       /* where that leads, or UNKNOWN */
	int32_t last_el;
	struct moment ended; /* when it ended, or the sink last heard of the thread */

	bool paused;		     /* the trace has been off since */
	bool interrupted;	     /* an exception has come since, and the rest of these hold */
	uint64_t handler, return_to; /* may be UNKNOWN */
	const char *old_comm;

	bool running; /* a run is open */
	size_t run;
	uint32_t unseen; /* callers that the run has come upon */
	uint32_t depth;	 /* frames entered, with the inlined, unseen and those too deep to show */
};

struct restarts {
	const char *reason;
	uint64_t count;
};

/* What the stacks of a capture share. Start with all zeros but `blocks` and `max_depth`. */
struct stacks {
	const struct call_blocks *blocks;
	uint32_t max_depth; /* deeper frames are not shown */
	struct call_sink *sink;

	struct keyset callers;	  /* lists of blocks, outermost first */
	VEC(uint32_t) callers_of; /* each run */
	size_t runs;

	/* These count only while there is a sink. */
	VEC(struct restarts) restarts;
	uint64_t too_deep;
};

/*
 * Control comes to this block. The caller then counts the instructions, and sets `last` and `next`.
 */
void stack_arrive(struct stacks *all, struct stack *s, const struct call_block *b);
void stack_event(struct stacks *all, struct stack *s, const struct call_block *event);
/* Leaves all frames. `reason` says why the stack is lost; NULL means that the trace has ended. */
void stack_end(struct stacks *all, struct stack *s, const char *reason);

void stacks_free(struct stacks *all);
#endif
