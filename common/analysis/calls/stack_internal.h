/*
 * Follows the call stack of one thread, in the survey and in the replay (see paths_internal.h).
 *
 * Both must cut the trace into the same paths. So the rules for branches look only at the frames
 * from `floor` up, which the path has entered or returned to. The survey has no others.
 */
#ifndef ANALYSIS_CALLS_STACK_INTERNAL_H
#define ANALYSIS_CALLS_STACK_INTERNAL_H
#include "analysis/calls/paths_internal.h"

struct frame {
	const struct call_scope *scope;	  /* the innermost */
	uint64_t return_to;		  /* UNKNOWN if the path did not see the call */
	const struct call_block *from;	  /* the block that ran last below it; may be NULL */
	const struct call_block *landing; /* to which its latest setjmp returned, or NULL */
	enum { FRAME_CALL, FRAME_EXCEPTION, FRAME_SIGNAL, FRAME_SIGNAL_RETURN } kind;

	/* For a handler: the stack's `last_el`, `next` and `old_comm`, to resume with. */
	int32_t el;
	uint64_t next;
	const char *comm;
};

/* What is parked and resumed. */
struct fiber {
	struct call_thread thread;
	VEC(struct frame) frames;
	uint32_t depth;	 /* frames entered, with the inlined and those too deep to show */
	uint32_t inside; /* the `depth` of its lowest frame of calls_options.inside, or 0 */
	bool is_muted;	 /* the rows that it runs now were not selected */
	struct call_moment ended; /* when its last block ended, or the sink last heard of it */
};

/* All zeros is a thread that has not run. */
struct stack {
	bool known; /* whether `number` and `on.thread` are filled in */
	uint32_t number;
	struct fiber on; /* the one that it is running */
	size_t floor;
	/* The block that ran last. Its branch is yet to take effect. */
	const struct call_block *last;
	uint64_t next; /* where that branch leads, or UNKNOWN */
	int32_t last_el;

	bool paused;	  /* the trace has been off since that block */
	bool interrupted; /* an exception has come since, which the next three describe */
	uint64_t handler, return_to; /* may be UNKNOWN */
	const char *old_comm;	     /* the thread's name when it came */
	VEC(uint64_t) unstarted;     /* handlers that were interrupted before they ran anything */

	bool running; /* a path is open */
	uint32_t path;
	uint32_t return_count; /* of that path, to frames that it did not enter */
	VEC(uint32_t) places;  /* in the survey: where the path began, and those returns */
};

/* What the stacks of a capture share. */
struct stacks {
	const struct call_blocks *blocks;
	uint32_t max_depth;
	struct path_store paths;
	struct chains chains;

	/* The rest is for the replay. */
	struct call_sink *sink; /* NULL in the survey */
	const bool *is_inside;	/* by scope; NULL if all is selected */
	struct call_losses *losses;
	uint32_t next_path;
	size_t threads;
	struct fiber *idle;	   /* by number: those that are parked or have ended */
	bool *is_vacant;	   /* by thread: whether the stack of its own number has ended */
	VEC(uint32_t) free_fibers; /* other numbers that are not in use */
	uint32_t numbers_used, fibers;
};

/* stack.c */

/* Control comes to this block. The caller then updates `insns`, `last` and `next`. */
void call_stack_arrive(struct stacks *all, struct stack *s, const struct call_block *b);
void call_stack_event(struct stacks *all, struct stack *s, const struct call_block *event);
/* Leaves all frames. `reason` says why the stack is lost; NULL means that the trace has ended. */
void call_stack_end(struct stacks *all, struct stack *s, const char *reason);

/* paths.c */

/* Begins a path after a gap, with a frame for the block. */
void path_begin(struct stacks *all, struct stack *s, const struct call_block *b, enum call_via via);
/* Ends a path at a far jump, and begins the next one. */
void path_jump(struct stacks *all, struct stack *s, const struct call_block *b,
	       enum path_cause cause);
/* The path has left all its frames, and returns to a caller that it did not enter. */
void path_return(struct stacks *all, struct stack *s, const struct call_block *b);
/* Ends all frames, at the time when the last instruction that was seen in them ended. */
void path_end(struct stacks *all, struct stack *s, const char *reason);
void fiber_end_frames(struct stacks *all, struct fiber *f, enum call_until until);

/* Entering and leaving frames. These are inline, since they run for every call. */

static inline void fiber_select(const struct stacks *all, struct fiber *f)
{
	f->thread.is_selected = !f->is_muted && (f->inside || !all->is_inside);
}

static inline void fiber_show_enter(struct stacks *all, struct fiber *f,
				    const struct call_scope *scope, const struct call_place *at,
				    enum call_via via)
{
	if (!all->sink)
		return;
	f->ended = f->thread.now;
	if (UNLIKELY(all->is_inside) && !f->inside && all->is_inside[scope->number]) {
		f->inside = f->depth + 1;
		fiber_select(all, f);
	}
	if (LIKELY(f->depth++ < all->max_depth))
		all->sink->enter(all->sink, &f->thread, scope, at, via);
	else
		all->losses->too_deep++;
}

static inline void fiber_show_leave(struct stacks *all, struct fiber *f, enum call_until until)
{
	if (!all->sink)
		return;
	f->ended = f->thread.now;
	if (--f->depth < all->max_depth)
		all->sink->leave(all->sink, &f->thread, until);
	if (UNLIKELY(f->inside > f->depth)) {
		f->inside = 0;
		fiber_select(all, f);
	}
}

static inline struct frame *fiber_top(struct fiber *f)
{
	return &f->frames.at[f->frames.len - 1];
}

static inline struct frame *fiber_push(struct stacks *all, struct fiber *f,
				       const struct call_place *at, enum call_via via)
{
	VEC_PUSH(&f->frames, ((struct frame){ at->scope->function, UNKNOWN, .kind = FRAME_CALL }));
	fiber_show_enter(all, f, at->scope->function, at, via);
	return fiber_top(f);
}

/* Tells the sink that the top frame ends, with all that is inlined into it. */
static inline void fiber_show_end(struct stacks *all, struct fiber *f, enum call_until until)
{
	if (all->sink)
		for (const struct call_scope *in = fiber_top(f)->scope; in; in = in->outer)
			fiber_show_leave(all, f, until);
}

static inline void fiber_pop(struct stacks *all, struct fiber *f, enum call_until until)
{
	fiber_show_end(all, f, until);
	f->frames.len--;
}

/* The top frame becomes another function's, and will return where it would have. */
static inline void fiber_replace(struct stacks *all, struct fiber *f, const struct call_block *b,
				 enum call_until until, enum call_via via)
{
	fiber_show_end(all, f, until);
	fiber_top(f)->landing = NULL;
	fiber_top(f)->scope = b->start.scope->function;
	fiber_show_enter(all, f, b->start.scope->function, &b->start, via);
}
#endif
