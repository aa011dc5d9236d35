/* Begins and ends paths: the survey notes them, and the replay does what was planned for them. */
#include "analysis/calls/stack_internal.h"

/* The survey */

static uint32_t place_of(struct stacks *all, const struct call_block *b)
{
	return chain_place(&all->chains, b->start.scope, b->start.address, b->start.off);
}

/* Where a frame goes on, if `last` is the block that it ran last. */
static uint32_t place_after(struct stacks *all, const struct frame *frame,
			    const struct call_block *last, uint64_t address)
{
	bool has_off = last && last->start.off != UNKNOWN && address != UNKNOWN;

	return chain_place(&all->chains, frame->scope, address,
			   has_off ? last->start.off + (address - last->start.address) : UNKNOWN);
}

static uint32_t chain_of_frames(struct stacks *all, struct stack *s)
{
	uint32_t chain = CHAIN_UNSEEN;

	VEC_EACH(frame, &s->on.frames) {
		const struct frame *above = frame == fiber_top(&s->on) ? NULL : frame + 1;
		const struct call_block *last = above ? above->from : s->last;
		/* A handler may have come between a call and the first instruction of its callee.
		 */
		bool after_block = !above || (last && last->kind == BLOCK_CALL);
		uint32_t place =
			place_after(all, frame, last, after_block ? last->end : above->return_to);

		chain = chain_push(&all->chains, place,
				   frame->landing ? place_of(all, frame->landing) : CHAIN_NONE,
				   chain);
	}
	return chain;
}

static void note_returns(struct stacks *all, struct stack *s)
{
	struct call_path *path = path_store_at(&all->paths, s->path);

	path->return_count = s->return_count;
	path->returns = CHAIN_UNSEEN;
	while (s->places.len)
		path->returns = chain_push(&all->chains, s->places.at[--s->places.len], CHAIN_NONE,
					   path->returns);
}

static void note_path(struct stacks *all, struct stack *s, const struct call_block *b,
		      enum path_cause cause)
{
	const struct call_block *blocks = all->blocks->all.at;
	struct call_path path = { cause, s->number, s->on.thread.pid,
				  .to = (uint32_t)(b - blocks) };

	if (cause != PATH_RESTART) {
		note_returns(all, s);
		path.from = (uint32_t)(s->last - blocks);
		path.left = chain_of_frames(all, s);
	}
	s->path = all->paths.count;
	*path_store_add(&all->paths) = path;
	VEC_PUSH(&s->places, place_of(all, b));
	s->on.frames.len = 0;
	fiber_push(all, &s->on, &b->start, CALL_VIA_UNSEEN);
}

/* The replay */

void fiber_end_frames(struct stacks *all, struct fiber *f, enum call_until until)
{
	struct call_moment now = f->thread.now;

	f->thread.now = f->ended;
	while (f->frames.len)
		fiber_pop(all, f, until);
	while (f->depth)
		fiber_show_leave(all, f, until);
	f->thread.now = now;
}

/* Restarts can be very many, and findings_raise is slow. */
static void count_restart(struct stacks *all, struct stack *s, const char *reason)
{
	struct findings *restarts = &all->losses->restarts;

	if (all->sink->restart)
		all->sink->restart(all->sink, &s->on.thread, reason);
	VEC_EACH(f, &restarts->list)
		if (streq(f->source, reason)) {
			f->count++;
			return;
		}
	findings_raise(restarts, &FINDING_PARTIAL_STACKS, reason, 1, UNKNOWN, "%s", "");
}

/* Enters the frames of a chain, of which the top one is the block's. */
static void enter_chain(struct stacks *all, struct stack *s, uint32_t chain,
			const struct call_block *b, enum call_via via)
{
	const struct chains *c = &all->chains;

	for (chain = chain_below(c, chain, 1); chain >= CHAIN_ENDS;
	     chain = chain_below(c, chain, 1))
		VEC_PUSH(&s->places, chain_link(c, chain)->place);
	if (chain == CHAIN_UNKNOWN)
		fiber_show_enter(all, &s->on, all->blocks->unknown.scope, &all->blocks->unknown,
				 CALL_VIA_UNSEEN);
	while (s->places.len)
		fiber_push(all, &s->on, chain_place_at(c, s->places.at[--s->places.len]),
			   CALL_VIA_UNSEEN);
	fiber_push(all, &s->on, &b->start, via);
}

static void leave_fiber(struct stacks *all, struct stack *s, bool parks)
{
	uint32_t number = s->on.thread.number;

	s->on.thread.now = s->on.ended;
	if (!parks)
		fiber_end_frames(all, &s->on, CALL_UNTIL_END);
	else if (all->sink->park)
		all->sink->park(all->sink, &s->on.thread);
	if (!parks && number < all->threads)
		all->is_vacant[number] = true;
	else if (!parks)
		VEC_PUSH(&all->free_fibers, number);
	all->idle[number] = s->on;
}

/* Go's scheduler runs on the stack that the thread began on. */
static uint32_t new_fiber(struct stacks *all, const struct stack *s, enum path_cause cause)
{
	if (cause == PATH_SCHEDULER && all->is_vacant[s->number]) {
		all->is_vacant[s->number] = false;
		return s->number;
	}
	uint32_t number = all->free_fibers.len ? all->free_fibers.at[--all->free_fibers.len]
					       : all->numbers_used++;

	all->idle[number].thread.number = number;
	all->idle[number].thread.fiber = ++all->fibers;
	all->idle[number].thread.last = NULL;
	return number;
}

static void switch_fiber(struct stacks *all, struct stack *s, const struct call_path *path)
{
	const struct call_thread was = s->on.thread;
	bool is_muted = s->on.is_muted;
	bool resumes = path->plan.parked_by != PATH_NONE;
	struct call_thread *t = &s->on.thread;

	path_store_at(&all->paths, s->path)->parked_number = was.number;
	leave_fiber(all, s, path->plan.parks);
	uint32_t number = resumes ? path_store_at(&all->paths, path->plan.parked_by)->parked_number
				  : new_fiber(all, s, path->cause);

	s->on = all->idle[number];
	all->idle[number] = (struct fiber){ 0 };
	bool is_renamed = (t->fiber && !resumes) || t->tid != was.tid || t->comm != was.comm;

	s->on.is_muted = is_muted;
	fiber_select(all, &s->on);
	t->owner = was.owner;
	t->stamp = was.stamp;
	t->cpu = was.cpu;
	t->pid = was.pid;
	t->tid = was.tid;
	t->el = was.el;
	t->comm = was.comm;
	t->now = was.now.time < s->on.ended.time ? s->on.ended : was.now;
	if (resumes)
		t->parked += t->now.time - s->on.ended.time;
	s->on.ended = t->now;
	if (is_renamed && all->sink->rename)
		all->sink->rename(all->sink, t);
	if (resumes && all->sink->resume)
		all->sink->resume(all->sink, t);
}

static void follow_plan(struct stacks *all, struct stack *s, const struct call_block *b,
			enum call_via via)
{
	const struct call_path path = *path_store_at(&all->paths, s->path = all->next_path++);
	const struct path_plan *plan = &path.plan;
	struct fiber *f = &s->on;

	/* What was read may be wrong. The run fails, so all that matters is to get to its end. */
	if (all->paths.failures->failed) {
		fiber_end_frames(all, f, CALL_UNTIL_GAP);
		fiber_push(all, f, &b->start, via);
		return;
	}
	if (plan->switches)
		switch_fiber(all, s, &path);
	all->losses->alike += plan->is_one_of_many;
	all->losses->unknown += chain_link(&all->chains, plan->shown)->end == CHAIN_UNKNOWN;
	if (!plan->keeps_frames || plan->drop >= f->frames.len) {
		bool starts_fiber =
			plan->switches && plan->parked_by == PATH_NONE && !plan->is_lost;

		fiber_end_frames(all, f, CALL_UNTIL_GAP);
		if (plan->is_lost)
			count_restart(all, s, "stack-switch");
		enter_chain(all, s, plan->shown, b, starts_fiber ? CALL_VIA_CALL : via);
		return;
	}
	bool returns = plan->drop == 1 && fiber_top(f)->return_to == b->start.address;

	for (uint32_t i = 0; i < plan->drop; i++)
		fiber_pop(all, f, returns ? CALL_UNTIL_RETURN : CALL_UNTIL_UNWIND);
	if (fiber_top(f)->scope->function != b->start.scope->function)
		fiber_replace(all, f, b, CALL_UNTIL_TAIL_CALL,
			      b->at_entry ? CALL_VIA_TAIL_CALL : CALL_VIA_UNSEEN);
}

/* Both */

/* The top frame becomes the path's lowest, of whose call it knows nothing. */
static void lower_floor(struct stack *s)
{
	struct frame *frame = fiber_top(&s->on);

	*frame = (struct frame){ frame->scope, UNKNOWN, .kind = FRAME_CALL };
	s->floor = s->on.frames.len - 1;
}

static void open_path(struct stacks *all, struct stack *s, const struct call_block *b,
		      enum path_cause cause, enum call_via via)
{
	if (all->sink)
		follow_plan(all, s, b, via);
	else
		note_path(all, s, b, cause);
	lower_floor(s);
	s->running = true;
	s->return_count = 0;
}

void path_begin(struct stacks *all, struct stack *s, const struct call_block *b, enum call_via via)
{
	open_path(all, s, b, PATH_RESTART, via);
}

void path_jump(struct stacks *all, struct stack *s, const struct call_block *b,
	       enum path_cause cause)
{
	open_path(all, s, b, cause, CALL_VIA_UNSEEN);
}

void path_return(struct stacks *all, struct stack *s, const struct call_block *b)
{
	if (++s->return_count == CALLS_DEPTH_MAX) {
		s->return_count--;
		path_end(all, s, "too-deep");
		path_begin(all, s, b, CALL_VIA_UNSEEN);
		return;
	}
	if (!all->sink)
		VEC_PUSH(&s->places, place_of(all, b));
	if (!s->on.frames.len)
		fiber_push(all, &s->on, &b->start, CALL_VIA_UNSEEN);
	lower_floor(s);
}

void path_end(struct stacks *all, struct stack *s, const char *reason)
{
	struct call_moment now = s->on.thread.now;

	if (!s->running)
		return;
	if (!all->sink)
		note_returns(all, s);
	s->on.thread.now = s->on.ended;
	fiber_end_frames(all, &s->on, reason ? CALL_UNTIL_GAP : CALL_UNTIL_END);
	if (reason && all->sink)
		count_restart(all, s, reason);
	s->on.thread.now = now;
	s->running = false;
	s->last = NULL;
	s->floor = 0;
	s->unstarted.len = 0;
}
