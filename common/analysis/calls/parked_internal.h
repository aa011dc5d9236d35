/* The stacks that are parked, and which of them a series of returns belongs to. */
#ifndef ANALYSIS_CALLS_PARKED_INTERNAL_H
#define ANALYSIS_CALLS_PARKED_INTERNAL_H
#include "analysis/calls/chains_internal.h"

/* A stack that a path may go on with. Paths are given by their numbers. */
struct waiting_stack {
	uint32_t last_path; /* that ran on it */
	uint32_t
		parked_by; /* the path that came after that one, or PATH_NONE if it is not parked */
	uint32_t drop;	   /* frames above the one that goes on */
	uint32_t shown;	   /* the chain of the others, as far as it is certain */
};

struct resumption {
	struct waiting_stack stack;
	uint32_t chain; /* all that it may be, given the returns */
	bool is_alone;	/* no other stack would do as well */
};

struct parked *parked_new(struct chains *chains);
void parked_free(struct parked *p);

/* `chain` has the frame that will go on at its top. */
void parked_add(struct parked *p, int32_t pid, uint32_t chain, const struct waiting_stack *stack);
/* Takes out the stack that explains the most of `returns`, if that is at least `least`. */
bool parked_take(struct parked *p, int32_t pid, uint32_t returns, int64_t least,
		 struct resumption *found);
void parked_forget(struct parked *p, int32_t pid);
#endif
