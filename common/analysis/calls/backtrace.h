/* A stack as a debugger shows it, for sinks that keep one. */
#ifndef ANALYSIS_CALLS_BACKTRACE_H
#define ANALYSIS_CALLS_BACKTRACE_H
#include "analysis/calls/calls.h"

/* Outermost first. Each frame is at the call that it has made. All zeros is empty. */
typedef VEC(struct call_place) backtrace;

/* For a sink's `enter`. To leave a frame, shorten the list. */
static inline void backtrace_enter(backtrace *b, const struct call_thread *t,
				   const struct call_scope *scope, const struct call_place *at,
				   enum call_via via)
{
	struct call_place call = call_last_place(t);

	VEC_PUSH(b, ((struct call_place){ scope, at->address, at->off }));
	if (b->len < 2 || !call.scope || via == CALL_VIA_TAIL_CALL || via == CALL_VIA_UNSEEN)
		return;
	struct call_place *caller = &b->at[b->len - 2];

	if (call.scope->function == caller->scope->function)
		*caller = (struct call_place){ caller->scope, call.address, call.off };
}

static inline void backtrace_copy(backtrace *to, const backtrace *from)
{
	to->len = 0;
	VEC_EACH(frame, from)
		VEC_PUSH(to, *frame);
}
#endif
