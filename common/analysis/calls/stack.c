/* Works out what each branch and exception does to a thread's stack. */
#include "analysis/calls/stack_internal.h"

static const char discontinuity[] = "discontinuity";

/* A link in a list of callers. Equal lists share their links, so many restarts cost little. */
struct caller {
	uint32_t block, inner; /* `inner` is the next link, or KEYSET_NONE */
};

/* Telling the sink */

static void show_enter(struct stacks *all, struct stack *s, const struct call_scope *scope,
		       const struct call_block *at, enum call_via via)
{
	if (!all->sink)
		return;
	s->ended = s->thread.now;
	if (LIKELY(s->depth++ < all->max_depth))
		all->sink->enter(all->sink, &s->thread, scope, &at->start, via);
	else
		all->too_deep++;
}

static void show_leave(struct stacks *all, struct stack *s, enum call_until until)
{
	if (!all->sink)
		return;
	s->ended = s->thread.now;
	if (--s->depth < all->max_depth)
		all->sink->leave(all->sink, &s->thread, until);
}

static struct frame *top(struct stack *s)
{
	return &s->frames.at[s->frames.len - 1];
}

/* Leaves and enters inlined frames, to get from one scope of the top frame to another. */
static void shift_inlined(struct stacks *all, struct stack *s, const struct call_block *b)
{
	const struct call_scope *from = top(s)->scope, *common = b->start.scope;

	while (from != common) {
		if (from->depth < common->depth) {
			common = common->outer;
		} else {
			show_leave(all, s, CALL_UNTIL_RETURN);
			from = from->outer;
		}
	}
	for (uint32_t depth = common->depth + 1; depth <= b->start.scope->depth; depth++) {
		const struct call_scope *scope = b->start.scope;

		while (scope->depth > depth)
			scope = scope->outer;
		show_enter(all, s, scope, b, CALL_VIA_INLINE);
	}
	top(s)->scope = b->start.scope;
}

/* Changing the stack */

/* Adds a frame without telling the sink. */
static struct frame *add_frame(struct stack *s, const struct call_block *b, uint64_t return_to)
{
	VEC_PUSH(&s->frames, ((struct frame){ b->start.scope->function, return_to, UNKNOWN,
					      .kind = FRAME_CALL }));
	return top(s);
}

static void enter(struct stacks *all, struct stack *s, const struct call_block *b,
		  enum call_via via)
{
	top(s)->scope = b->start.scope->function;
	if (UNLIKELY(b->start.scope->saves_context) && s->frames.len > 1)
		top(s)[-1].landing = top(s)->return_to;
	show_enter(all, s, b->start.scope->function, b, via);
}

static void leave(struct stacks *all, struct stack *s, enum call_until until)
{
	if (all->sink)
		for (const struct call_scope *scope = top(s)->scope; scope; scope = scope->outer)
			show_leave(all, s, until);
}

static void pop(struct stacks *all, struct stack *s, enum call_until until)
{
	leave(all, s, until);
	s->frames.len--;
}

static void unwind(struct stacks *all, struct stack *s, size_t keep, enum call_until until)
{
	while (s->frames.len > keep)
		pop(all, s, until);
}

/* The top frame becomes another function's, and will return where it would have. */
static void replace(struct stacks *all, struct stack *s, const struct call_block *b,
		    enum call_until until)
{
	leave(all, s, until);
	top(s)->landing = UNKNOWN;
	enter(all, s, b, CALL_VIA_TAIL_CALL);
}

/* Paths */

/* Restarts can be very many, and findings_raise is slow. */
static void count_restart(struct stacks *all, const char *reason)
{
	VEC_EACH(f, &all->losses->list)
		if (f->source && streq(f->source, reason)) {
			f->count++;
			return;
		}
	findings_raise(all->losses, &FINDING_PARTIAL_STACKS, reason, 1, UNKNOWN, "%s", "");
}

/* Ends all frames, at the time when the last instruction that was seen in them ended. */
static void end_path(struct stacks *all, struct stack *s, const char *reason)
{
	struct call_moment now = s->thread.now;

	if (!s->running)
		return;
	s->thread.now = s->ended;
	unwind(all, s, 0, reason ? CALL_UNTIL_GAP : CALL_UNTIL_END);
	while (s->depth)
		show_leave(all, s, reason ? CALL_UNTIL_GAP : CALL_UNTIL_END);
	if (reason && all->sink) {
		count_restart(all, reason);
		if (all->sink->restart)
			all->sink->restart(all->sink, &s->thread, reason);
	}
	s->thread.now = now;
	s->running = false;
	s->last = NULL;
}

static void begin_path(struct stacks *all, struct stack *s)
{
	s->running = true;
	s->unseen = 0;
	s->path = all->paths++;
	if (s->path == all->callers_of.len)
		VEC_PUSH(&all->callers_of, KEYSET_NONE);
	for (uint32_t list = all->callers_of.at[s->path]; list != KEYSET_NONE;) {
		const struct caller *caller = keyset_key(&all->callers, list);
		const struct call_block *b = &all->blocks->all.at[caller->block];

		show_enter(all, s, b->start.scope->function, b, CALL_VIA_UNSEEN);
		list = caller->inner;
	}
}

/* Starts afresh in a frame whose call was not seen. */
static void restart(struct stacks *all, struct stack *s, const struct call_block *b,
		    const char *reason)
{
	end_path(all, s, reason);
	begin_path(all, s);
	add_frame(s, b, UNKNOWN);
	enter(all, s, b, CALL_VIA_UNSEEN);
}

/* The last frame has returned, to a caller that was on the stack before the path began. */
static void return_to_unseen(struct stacks *all, struct stack *s, const struct call_block *b)
{
	if (++s->unseen == CALLS_DEPTH_MAX) {
		restart(all, s, b, "too-deep");
		return;
	}
	if (!all->sink) {
		uint32_t *list = &all->callers_of.at[s->path];
		struct caller caller = { (uint32_t)(b - all->blocks->all.at), *list };

		*list = keyset_add(&all->callers, &caller, sizeof(caller), NULL);
	}
	add_frame(s, b, UNKNOWN);
}

/* Branches */

static struct frame *push(struct stacks *all, struct stack *s, const struct call_block *b,
			  uint64_t return_to, enum call_via via)
{
	if (UNLIKELY(s->frames.len == CALLS_DEPTH_MAX)) {
		end_path(all, s, "too-deep");
		begin_path(all, s);
	}
	add_frame(s, b, return_to);
	enter(all, s, b, via);
	return top(s);
}

/*
 * Control has come to the middle of a function: by longjmp, a thrown exception or the like. Leaves
 * the frames above the one that it is in, or returns false if there is no such frame.
 */
static bool unwind_to(struct stacks *all, struct stack *s, const struct call_block *b)
{
	const struct frame *frames = s->frames.at;
	size_t keep = s->frames.len;

	while (keep && frames[keep - 1].landing != b->start.address &&
	       (keep == s->frames.len || frames[keep].return_to != b->start.address))
		keep--;
	if (!keep && b->start.scope->named)
		for (keep = s->frames.len; keep; keep--)
			if (frames[keep - 1].scope->function == b->start.scope->function)
				break;
	if (keep)
		unwind(all, s, keep, CALL_UNTIL_UNWIND);
	return keep;
}

static void take_return(struct stacks *all, struct stack *s, const struct call_block *b)
{
	struct frame *frame = top(s);

	if (LIKELY(frame->return_to == b->start.address && frame->kind == FRAME_CALL)) {
		pop(all, s, CALL_UNTIL_RETURN);
		if (UNLIKELY(!s->frames.len))
			return_to_unseen(all, s, b);
	} else if (frame->kind == FRAME_SIGNAL) {
		/* A handler returns to a stub that asks the kernel to resume the thread. */
		frame->kind = FRAME_SIGNAL_RETURN;
		replace(all, s, b, CALL_UNTIL_RETURN);
	} else if (b->at_entry) {
		replace(all, s, b, CALL_UNTIL_TAIL_CALL);
	} else if (s->frames.len == 1 && frame->kind == FRAME_CALL) {
		pop(all, s, CALL_UNTIL_RETURN);
		return_to_unseen(all, s, b);
	} else if (!unwind_to(all, s, b)) {
		restart(all, s, b, "stack-switch");
	}
}

static void take_indirect(struct stacks *all, struct stack *s, const struct call_block *b)
{
	bool named = b->start.scope->named,
	     elsewhere = b->start.scope->function != top(s)->scope->function;

	if ((elsewhere || !named) && top(s)->return_to == b->start.address && s->frames.len > 1)
		pop(all, s, CALL_UNTIL_RETURN);
	else if (elsewhere && (b->at_entry || !named))
		replace(all, s, b, CALL_UNTIL_TAIL_CALL);
	else if (elsewhere && !unwind_to(all, s, b))
		restart(all, s, b, "stack-switch");
}

static void take_branch(struct stacks *all, struct stack *s, const struct call_block *b)
{
	const struct call_block *last = s->last;
	bool elsewhere = b->start.scope->function != top(s)->scope->function;

	/* A call to the next instruction only reads the program counter. */
	if (last->kind == BLOCK_CALL && (elsewhere || b->start.address != last->end))
		push(all, s, b, last->end, CALL_VIA_CALL);
	else if (last->kind == BLOCK_RETURN)
		take_return(all, s, b);
	else if (last->kind == BLOCK_INDIRECT)
		take_indirect(all, s, b);
	else if (elsewhere)
		replace(all, s, b, CALL_UNTIL_TAIL_CALL);
}

/* Exceptions */

static void push_interruption(struct stacks *all, struct stack *s, const struct call_block *b,
			      enum call_via via)
{
	struct frame *frame = push(all, s, b, s->return_to, via);

	frame->kind = via == CALL_VIA_SIGNAL ? FRAME_SIGNAL : FRAME_EXCEPTION;
	frame->interrupted = s->last;
	frame->next = s->next;
	frame->el = s->last_el;
	frame->comm = s->old_comm;
}

/* Ends the top frame, a handler's: the thread is again where that interrupted it. */
static void pop_interruption(struct stacks *all, struct stack *s)
{
	s->last = top(s)->interrupted;
	s->return_to = top(s)->return_to;
	s->next = top(s)->next;
	s->last_el = top(s)->el;
	s->old_comm = top(s)->comm;
	pop(all, s, CALL_UNTIL_RETURN);
}

static void leave_exception(struct stacks *all, struct stack *s)
{
	struct call_moment now = s->thread.now;
	size_t keep = s->frames.len;

	s->thread.now = s->ended;
	while (keep && s->frames.at[keep - 1].kind != FRAME_EXCEPTION)
		keep--;
	unwind(all, s, keep, CALL_UNTIL_RETURN);
	s->last = NULL;
	if (keep)
		pop_interruption(all, s);
	s->thread.now = now;
	s->interrupted = true;
	s->handler = UNKNOWN;
}

/* Whether the thread goes on at `address` as if no exception had come. */
static bool resumes_at(const struct stack *s, uint64_t return_to, uint64_t address)
{
	uint64_t expected = s->last && s->next != UNKNOWN ? s->next : return_to;

	/* ETMv3 does not say where an exception struck, nor where a branch just before it led. */
	if (expected == UNKNOWN)
		return s->last;
	/* The kernel may repeat a system call, or step over an instruction that it emulates. */
	return address - expected + 4 <= 8;
}

/* The first block after an exception, or after the return from one. */
static void resume(struct stacks *all, struct stack *s, const struct call_block *b)
{
	bool higher = s->last && s->last_el >= 0 && s->thread.el > s->last_el;

	s->interrupted = false;
	if (s->handler == b->start.address || (s->handler == UNKNOWN && higher)) {
		if (!s->running)
			begin_path(all, s);
		push_interruption(all, s, b, CALL_VIA_EXCEPTION);
		return;
	}
	if (s->handler != UNKNOWN && !resumes_at(s, s->return_to, b->start.address)) {
		restart(all, s, b, discontinuity);
		return;
	}
	if (!s->frames.len) {
		if (s->running && !s->paused)
			return_to_unseen(all, s, b);
		else
			restart(all, s, b, NULL);
		return;
	}
	if (top(s)->kind == FRAME_SIGNAL_RETURN && !resumes_at(s, s->return_to, b->start.address))
		pop_interruption(all, s);
	if (s->last && resumes_at(s, s->return_to, b->start.address))
		take_branch(all, s, b);
	else if ((s->old_comm && s->old_comm != s->thread.comm) ||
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

/* Flattened, because it runs twice for every call and return. */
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
		replace(all, s, b, CALL_UNTIL_TAIL_CALL);
	if (UNLIKELY(top(s)->scope != b->start.scope))
		shift_inlined(all, s, b);
}

void call_stack_event(struct stacks *all, struct stack *s, const struct call_block *event)
{
	if (event->kind == BLOCK_GAP) {
		call_stack_end(all, s, event->reason);
	} else if (event->kind == BLOCK_PAUSE) {
		s->paused = true;
	} else {
		if (must_leave_exception(s))
			leave_exception(all, s);
		if (s->paused && !s->frames.len)
			end_path(all, s, NULL);
		if (!s->interrupted && event->start.address != UNKNOWN &&
		    !resumes_at(s, event->start.address, event->start.address))
			end_path(all, s, discontinuity);
		if (!s->interrupted) {
			s->old_comm = s->thread.comm;
			s->return_to = event->start.address;
		}
		s->interrupted = true;
		s->handler = event->end;
	}
}

void call_stack_end(struct stacks *all, struct stack *s, const char *reason)
{
	end_path(all, s, reason);
	s->interrupted = false;
}
