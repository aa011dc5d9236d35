/* Works out what each branch and exception does to a thread's stack. */
#include "analysis/calls/stack_internal.h"

enum { UNSTARTED_MAX = 256 };

static const char discontinuity[] = "discontinuity";

static struct frame *top(struct stack *s)
{
	return fiber_top(&s->on);
}

/* How many frames the path has entered or returned to, and not left. */
static size_t own_frames(const struct stack *s)
{
	return s->on.frames.len - s->floor;
}

/* Leaves and enters inlined frames, to get from one scope of the top frame to another. */
static void shift_inlined(struct stacks *all, struct stack *s, const struct call_block *b)
{
	const struct call_scope *from = top(s)->scope, *common = b->start.scope;

	while (from != common) {
		if (from->depth < common->depth) {
			common = common->outer;
		} else {
			fiber_show_leave(all, &s->on, CALL_UNTIL_RETURN);
			from = from->outer;
		}
	}
	for (uint32_t depth = common->depth + 1; depth <= b->start.scope->depth; depth++) {
		const struct call_scope *scope = b->start.scope;

		while (scope->depth > depth)
			scope = scope->outer;
		fiber_show_enter(all, &s->on, scope, &b->start, CALL_VIA_INLINE);
	}
	top(s)->scope = b->start.scope;
}

/* Starts afresh in a frame whose call was not seen. */
static void restart(struct stacks *all, struct stack *s, const struct call_block *b,
		    const char *reason)
{
	path_end(all, s, reason);
	path_begin(all, s, b, CALL_VIA_UNSEEN);
}

static struct frame *push(struct stacks *all, struct stack *s, const struct call_block *b,
			  uint64_t return_to, enum call_via via)
{
	if (UNLIKELY(own_frames(s) == CALLS_DEPTH_MAX))
		path_end(all, s, "too-deep");
	if (LIKELY(s->running))
		fiber_push(all, &s->on, &b->start, via);
	else
		path_begin(all, s, b, via);
	top(s)->return_to = return_to;
	top(s)->from = s->last;
	return top(s);
}

static void tail_call(struct stacks *all, struct stack *s, const struct call_block *b)
{
	fiber_replace(all, &s->on, b, CALL_UNTIL_TAIL_CALL, CALL_VIA_TAIL_CALL);
}

static void return_to(struct stacks *all, struct stack *s, const struct call_block *b)
{
	fiber_pop(all, &s->on, CALL_UNTIL_RETURN);
	if (UNLIKELY(!own_frames(s)))
		path_return(all, s, b);
	if (UNLIKELY(b->is_landing))
		top(s)->landing = b;
}

/* Handlers */

static void push_interruption(struct stacks *all, struct stack *s, const struct call_block *b,
			      enum call_via via)
{
	struct frame *frame = push(all, s, b, s->return_to, via);

	frame->kind = via == CALL_VIA_SIGNAL ? FRAME_SIGNAL : FRAME_EXCEPTION;
	frame->next = s->next;
	frame->el = s->last_el;
	frame->comm = s->old_comm;
}

/* Ends the top frame, a handler's: the thread is again where that interrupted it. */
static void pop_interruption(struct stacks *all, struct stack *s)
{
	s->last = top(s)->from;
	s->return_to = top(s)->return_to;
	s->next = top(s)->next;
	s->last_el = top(s)->el;
	s->old_comm = top(s)->comm;
	fiber_pop(all, &s->on, CALL_UNTIL_RETURN);
}

/* Branches */

static void take_branch(struct stacks *all, struct stack *s, const struct call_block *b);

/* A signal handler can make the thread call a function, which then goes back by itself. Go does. */
static __attribute__((noinline)) bool
returns_from_injected_call(struct stacks *all, struct stack *s, const struct call_block *b)
{
	if (top(s)->kind != FRAME_SIGNAL || top(s)->return_to != b->start.address ||
	    !top(s)->from || own_frames(s) < 2)
		return false;
	pop_interruption(all, s);
	take_branch(all, s, b);
	return true;
}

static void take_return(struct stacks *all, struct stack *s, const struct call_block *b)
{
	struct frame *frame = top(s);

	if (LIKELY(frame->return_to == b->start.address && frame->kind == FRAME_CALL)) {
		return_to(all, s, b);
	} else if (returns_from_injected_call(all, s, b)) {
		return;
	} else if (frame->kind == FRAME_SIGNAL) {
		/* A handler returns to a stub that asks the kernel to resume the thread. */
		frame->kind = FRAME_SIGNAL_RETURN;
		fiber_replace(all, &s->on, b, CALL_UNTIL_RETURN, CALL_VIA_TAIL_CALL);
	} else if (b->at_entry) {
		tail_call(all, s, b);
	} else if (own_frames(s) == 1 && frame->kind == FRAME_CALL) {
		return_to(all, s, b);
	} else {
		path_jump(all, s, b, PATH_JUMP);
	}
}

static void take_indirect(struct stacks *all, struct stack *s, const struct call_block *b)
{
	bool named = b->start.scope->named,
	     elsewhere = b->start.scope->function != top(s)->scope->function;

	if ((named && !elsewhere) || returns_from_injected_call(all, s, b))
		return;
	if (top(s)->return_to == b->start.address && own_frames(s) > 1)
		return_to(all, s, b);
	else if (elsewhere && (b->at_entry || !named))
		tail_call(all, s, b);
	else if (elsewhere && own_frames(s) == 1 && top(s)->scope->role == ROLE_GO_RUNTIME)
		return_to(all, s, b);
	else if (elsewhere)
		path_jump(all, s, b, PATH_JUMP);
}

/* Go leaves a goroutine when it blocks or is preempted, but not to grow its stack or to recover. */
static bool calls_go_scheduler(enum call_role caller, enum call_role callee)
{
	if (caller == ROLE_MCALL)
		return callee != ROLE_SAVE_G && callee != ROLE_RECOVERY;
	return caller == ROLE_NEWSTACK && callee == ROLE_PREEMPT;
}

static __attribute__((noinline)) void take_switch(struct stacks *all, struct stack *s,
						  const struct call_block *b)
{
	enum call_role caller = own_frames(s) > 1 ? top(s)[-1].scope->role : ROLE_NONE;

	if (s->last->kind != BLOCK_CALL)
		path_jump(all, s, b,
			  caller == ROLE_NEWSTACK || caller == ROLE_RECOVERY ? PATH_UNWIND
									     : PATH_JUMP);
	else if (calls_go_scheduler(top(s)->scope->role, b->start.scope->role))
		path_jump(all, s, b, PATH_SCHEDULER);
	else
		push(all, s, b, s->last->end, CALL_VIA_CALL);
}

static void take_branch(struct stacks *all, struct stack *s, const struct call_block *b)
{
	const struct call_block *last = s->last;
	bool elsewhere = b->start.scope->function != top(s)->scope->function;

	if (UNLIKELY(last->may_switch))
		take_switch(all, s, b);
	/* A call to the next instruction only reads the program counter. */
	else if (last->kind == BLOCK_CALL && (elsewhere || b->start.address != last->end))
		push(all, s, b, last->end, CALL_VIA_CALL);
	else if (last->kind == BLOCK_RETURN)
		take_return(all, s, b);
	else if (last->kind == BLOCK_INDIRECT)
		take_indirect(all, s, b);
	else if (elsewhere)
		tail_call(all, s, b);
}

/* Exceptions */

static void leave_exception(struct stacks *all, struct stack *s)
{
	struct call_moment now = s->on.thread.now;

	s->on.thread.now = s->on.ended;
	while (own_frames(s) && top(s)->kind != FRAME_EXCEPTION)
		fiber_pop(all, &s->on, CALL_UNTIL_RETURN);
	s->last = NULL;
	if (own_frames(s))
		pop_interruption(all, s);
	s->on.thread.now = now;
	s->interrupted = true;
	s->handler = UNKNOWN;
}

/* Whether the thread goes on at `address` as if no exception had come. */
static bool resumes_at(const struct stack *s, uint64_t return_address, uint64_t address)
{
	uint64_t expected = s->last && s->next != UNKNOWN ? s->next : return_address;

	/* ETMv3 does not say where an exception struck, nor where a branch just before it led. */
	if (expected == UNKNOWN)
		return s->last;
	/* The kernel may repeat a system call, or step over an instruction that it emulates. */
	return address - expected + 4 <= 8;
}

static bool starts_handler(struct stack *s, const struct call_block *b)
{
	if (s->handler != UNKNOWN)
		return s->handler == b->start.address;
	if (s->unstarted.len && s->unstarted.at[s->unstarted.len - 1] == b->start.address) {
		s->unstarted.len--;
		return true;
	}
	return s->last && s->last_el >= 0 && s->on.thread.el > s->last_el;
}

/* The first block after an exception, or after the return from one. */
static __attribute__((noinline)) void resume(struct stacks *all, struct stack *s,
					     const struct call_block *b)
{
	s->interrupted = false;
	if (starts_handler(s, b)) {
		push_interruption(all, s, b, CALL_VIA_EXCEPTION);
		return;
	}
	if (s->handler != UNKNOWN && !resumes_at(s, s->return_to, b->start.address)) {
		restart(all, s, b, discontinuity);
		return;
	}
	if (!own_frames(s)) {
		if (s->running && !s->paused)
			path_return(all, s, b);
		else
			restart(all, s, b, NULL);
		return;
	}
	if (top(s)->kind == FRAME_SIGNAL_RETURN && !resumes_at(s, s->return_to, b->start.address))
		pop_interruption(all, s);
	if (s->last && own_frames(s) && resumes_at(s, s->return_to, b->start.address))
		take_branch(all, s, b);
	else if ((s->old_comm && s->old_comm != s->on.thread.comm) ||
		 streq(b->start.scope->name, "_start"))
		restart(all, s, b, NULL); /* an exec */
	else if (b->at_entry)
		push_interruption(all, s, b, CALL_VIA_SIGNAL);
	else
		restart(all, s, b, discontinuity);
}

/* Whether the last block may have led to this one. */
static bool follows(struct stack *s, const struct call_block *b)
{
	if (LIKELY(s->next != UNKNOWN))
		return s->next == b->start.address;
	/* The trace gave no target. After a pause, anything may have run in between. */
	return !s->paused ||
	       (s->last->kind == BLOCK_RETURN && top(s)->return_to == b->start.address);
}

static bool must_leave_exception(const struct stack *s)
{
	return !s->interrupted && s->last && s->last->kind == BLOCK_ERET;
}

/* Flattened, because it may run for every call and return. */
__attribute__((flatten)) void call_stack_arrive(struct stacks *all, struct stack *s,
						const struct call_block *b)
{
	if (UNLIKELY(must_leave_exception(s)))
		leave_exception(all, s);
	if (UNLIKELY(b->kind == BLOCK_UNKNOWN_PATH)) {
		s->interrupted = false;
		restart(all, s, b, "unknown-path");
	} else if (UNLIKELY(s->interrupted)) {
		resume(all, s, b);
	} else if (LIKELY(s->last && s->last->kind != BLOCK_UNKNOWN_PATH && follows(s, b))) {
		take_branch(all, s, b);
	} else {
		restart(all, s, b,
			s->last && s->last->kind == BLOCK_UNKNOWN_PATH ? NULL : discontinuity);
	}
	s->paused = false;
	if (UNLIKELY(top(s)->scope->function != b->start.scope->function))
		tail_call(all, s, b);
	if (UNLIKELY(top(s)->scope != b->start.scope))
		shift_inlined(all, s, b);
}

static void take_exception(struct stacks *all, struct stack *s, const struct call_block *event)
{
	uint64_t struck = event->start.address;

	if (must_leave_exception(s))
		leave_exception(all, s);
	if (s->paused && !own_frames(s))
		path_end(all, s, NULL);
	if (!s->interrupted && struck != UNKNOWN && !resumes_at(s, struck, struck))
		path_end(all, s, discontinuity);
	if (!s->interrupted) {
		s->old_comm = s->on.thread.comm;
		s->return_to = struck;
	} else if (struck != UNKNOWN && struck == s->handler && s->unstarted.len < UNSTARTED_MAX) {
		VEC_PUSH(&s->unstarted, struck);
	}
	s->interrupted = true;
	s->handler = event->end;
}

void call_stack_event(struct stacks *all, struct stack *s, const struct call_block *event)
{
	if (event->kind == BLOCK_GAP)
		call_stack_end(all, s, event->reason);
	else if (event->kind == BLOCK_PAUSE)
		s->paused = true;
	else
		take_exception(all, s, event);
}

void call_stack_end(struct stacks *all, struct stack *s, const char *reason)
{
	path_end(all, s, reason);
	s->interrupted = false;
}
