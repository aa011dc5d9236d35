/*
 * Decides which stack each path runs on. A round goes through the paths in order, and gives each
 * the stack that explains its returns. It then goes back, and hands what a path has learned about
 * its callers to the path that ran on its stack before. That may settle a doubt in the next round.
 */
#include "analysis/calls/far_jumps_internal.h"

enum { ROUNDS_MAX = 8 };

/* The path that a thread is on, and its chain from the lowest frame that it returns to. */
struct running {
	uint32_t path, chain;
};

struct planner {
	struct path_store *paths;
	struct chains *chains;
	const struct call_block *blocks;
	struct far_jumps jumps;
	struct parked *parked;
	struct running *threads;
};

/* The jump that is being planned. */
struct jump {
	struct call_path *path;
	uint32_t stack;		  /* that it leaves */
	uint32_t resume_point;	  /* of that stack, or CHAIN_NONE */
	struct waiting_stack own; /* the same, as it would be parked */
	uint32_t chain;		  /* the result: the stack that it leads to */
};

/* The frames that a path had entered, on top of those that it never returned to. */
static uint32_t stack_at_end(struct planner *p, uint32_t entered, uint32_t returned_to)
{
	struct chains *c = p->chains;
	uint32_t count = chain_link(c, entered)->depth;
	const struct chain_link *now = chain_link(c, chain_below(c, entered, count - 1));
	const struct chain_link *before = chain_link(c, returned_to);
	uint32_t below = chain_below(c, returned_to, 1);

	if (now->landing != CHAIN_NONE || before->landing == CHAIN_NONE ||
	    chain_place_at(c, before->place)->scope != chain_place_at(c, now->place)->scope)
		return chain_join(c, entered, below);
	/* The lowest frame had called setjmp before the path began. */
	uint32_t lowest = chain_push(c, now->place, before->landing, below);

	return chain_join_top(c, entered, count - 1, lowest);
}

/* `via_stub` means that the path begins in a frame of its own, which returns to the stack found. */
static void go_on_with(struct planner *p, struct jump *jump, const struct resumption *found,
		       bool via_stub)
{
	struct chains *c = p->chains;
	struct path_plan *plan = &jump->path->plan;
	uint32_t first = chain_link(c, jump->path->returns)->place;

	jump->chain = via_stub ? chain_push(c, first, CHAIN_NONE, found->chain) : found->chain;
	plan->parked_by = found->stack.parked_by;
	plan->switches = plan->parked_by != PATH_NONE;
	plan->drop = found->stack.drop - via_stub;
	plan->keeps_frames = chain_certain(c, found->chain) == found->stack.shown;
	plan->is_one_of_many = plan->switches && !found->is_alone;
	plan->known = chain_link(c, found->stack.shown)->depth + via_stub;
	if (found->is_alone)
		plan->previous = found->stack.last_path;
}

static int64_t own_stack_explains(const struct planner *p, const struct jump *jump,
				  uint32_t returns)
{
	if (jump->resume_point == CHAIN_NONE)
		return -1;
	return chain_explains(p->chains, jump->resume_point, returns);
}

/* A fiber hardly switches to itself, so a parked stack wins if it fits as well. */
static bool try_parked(struct planner *p, struct jump *jump, bool via_stub)
{
	uint32_t returns = chain_below(p->chains, jump->path->returns, via_stub);
	struct resumption found;

	if (jump->path->cause != PATH_JUMP || returns < CHAIN_ENDS ||
	    !parked_take(p->parked, jump->path->pid, returns, own_stack_explains(p, jump, returns),
			 &found))
		return false;
	go_on_with(p, jump, &found, via_stub);
	return true;
}

/* The jump is a tail call after all, or a switch of a fiber to itself. */
static bool try_tail_call(struct planner *p, struct jump *jump)
{
	struct chains *c = p->chains;
	uint32_t returns = chain_below(c, jump->path->returns, 1);
	uint32_t callers = chain_below(c, jump->stack, 1);

	if (chain_explains(c, callers, returns) < 1)
		return false;
	go_on_with(p, jump,
		   &(struct resumption){
			   { jump->own.last_path, PATH_NONE, 1, chain_certain(c, callers) },
			   chain_narrow(c, callers, returns),
			   true },
		   true);
	return true;
}

static bool try_unwinding(struct planner *p, struct jump *jump, unsigned evidence)
{
	struct resumption found;

	if (!far_jumps_unwind(&p->jumps, jump->path, jump->stack, evidence, &found))
		return false;
	found.stack.last_path = jump->own.last_path;
	found.stack.parked_by = PATH_NONE;
	go_on_with(p, jump, &found, false);
	return true;
}

static void start_fiber(struct planner *p, struct jump *jump)
{
	uint32_t first = chain_link(p->chains, jump->path->returns)->place;

	jump->chain = chain_push(p->chains, first, CHAIN_NONE, CHAIN_FIRST);
	jump->path->plan.switches = true;
}

/* Tries the explanations of a jump, the surest first. */
static void choose_stack(struct planner *p, struct jump *jump)
{
	struct call_path *path = jump->path;
	const struct call_block *from = &p->blocks[path->from], *to = &p->blocks[path->to];

	if (path->cause == PATH_SCHEDULER || (to->at_entry && from->may_switch)) {
		if (path->cause == PATH_SCHEDULER || !try_tail_call(p, jump))
			start_fiber(p, jump);
		return;
	}
	/* A landing pad often follows a call that does not return, and so looks like its return. */
	if (try_parked(p, jump, false) ||
	    (!from->may_switch && try_unwinding(p, jump, BY_LANDING_PAD)) ||
	    try_unwinding(p, jump, BY_LANDING_PAD | BY_ADDRESS))
		return;
	far_jumps_learn_landing(&p->jumps, path);
	if (from->may_switch && !far_jumps_lands_after_call(&p->jumps, path) &&
	    (try_parked(p, jump, true) || try_tail_call(p, jump)))
		return;
	if (try_unwinding(p, jump, BY_FUNCTION))
		return;
	jump->chain = path->returns;
	path->plan.is_lost = true;
	path->plan.switches = path->cause == PATH_JUMP && (jump->resume_point != CHAIN_NONE ||
							   from->start.scope->role == ROLE_GOGO);
}

static uint32_t plan_jump(struct planner *p, uint32_t number, struct call_path *path)
{
	const struct running *before = &p->threads[path->thread];
	struct jump jump = { path, stack_at_end(p, path->left, before->chain),
			     .own = { .last_path = before->path, .parked_by = number } };

	jump.resume_point = far_jumps_resume_point(&p->jumps, jump.stack, &jump.own.drop);
	choose_stack(p, &jump);
	if (!path->plan.switches)
		return jump.chain;
	far_jumps_learn_switch(&p->jumps, path);
	if (jump.resume_point != CHAIN_NONE) {
		jump.own.shown = chain_certain(p->chains, jump.resume_point);
		parked_add(p->parked, path->pid, jump.resume_point, &jump.own);
	}
	return jump.chain;
}

static void plan_path(struct planner *p, uint32_t number)
{
	struct call_path *path = path_store_at(p->paths, number);
	struct running *thread = &p->threads[path->thread];
	uint32_t chain = path->returns;

	path->plan = (struct path_plan){ .parked_by = PATH_NONE, .previous = PATH_NONE };
	if (path->cause != PATH_RESTART)
		chain = plan_jump(p, number, path);
	else if (thread->path != PATH_NONE)
		parked_forget(p->parked, path->pid); /* any of them may have run in the gap */
	if (chain_link(p->chains, chain)->depth > CALLS_DEPTH_MAX) {
		chain = path->returns;
		path->plan.keeps_frames = false;
		path->plan.previous = PATH_NONE;
		path->plan.is_lost = true;
	}
	path->plan.shown = chain_certain(p->chains, chain);
	*thread = (struct running){ number, chain_below(p->chains, chain, path->return_count) };
	if (path->plan.parked_by != PATH_NONE)
		path_store_at(p->paths, path->plan.parked_by)->plan.parks = true;
}

static bool can_go_on(const struct planner *p)
{
	return !p->paths->failures->failed;
}

static void plan_forwards(struct planner *p, size_t threads)
{
	p->parked = parked_new(p->chains);
	for (size_t i = 0; i < threads; i++)
		p->threads[i] = (struct running){ PATH_NONE, CHAIN_UNSEEN };
	for (uint32_t n = 0; n < p->paths->count && can_go_on(p); n++)
		plan_path(p, n);
	parked_free(p->parked);
}

/* Returns whether any path has learned of more callers. */
static bool pass_callers_back(struct planner *p)
{
	struct chains *c = p->chains;
	bool has_news = false;

	for (uint32_t n = p->paths->count; n-- && can_go_on(p);) {
		const struct call_path *path = path_store_at(p->paths, n);
		uint32_t more = chain_below(c, path->returns, path->plan.known);

		if (path->plan.previous == PATH_NONE || more < CHAIN_ENDS)
			continue;
		struct call_path *previous = path_store_at(p->paths, path->plan.previous);

		if (!can_go_on(p) || chain_link(c, previous->plan.shown)->end == CHAIN_FIRST)
			continue;
		uint32_t returns = chain_join(c, previous->plan.shown, more);

		if (chain_link(c, returns)->depth <= CALLS_DEPTH_MAX &&
		    returns != previous->returns) {
			previous->returns = returns;
			has_news = true;
		}
	}
	return has_news;
}

static struct plan_summary sum_up(struct planner *p)
{
	struct plan_summary summary = { 0 };
	size_t parked = 0;

	for (uint32_t n = 0; n < p->paths->count && can_go_on(p); n++) {
		const struct path_plan *plan = &path_store_at(p->paths, n)->plan;

		parked += plan->parks;
		summary.most_parked = MAX(summary.most_parked, parked);
		parked -= plan->parked_by != PATH_NONE;
		summary.has_switches |= plan->switches;
	}
	return summary;
}

struct plan_summary plan_paths(struct path_store *paths, struct chains *chains,
			       struct call_blocks *blocks, size_t threads, bool may_learn)
{
	struct planner p = { paths, chains, blocks->all.at,
			     .threads = xcalloc(threads, sizeof(struct running)) };

	far_jumps_init(&p.jumps, paths, chains, blocks);
	plan_forwards(&p, threads);
	for (unsigned round = 1; round < ROUNDS_MAX && pass_callers_back(&p); round++)
		plan_forwards(&p, threads);
	struct plan_summary summary = sum_up(&p);

	summary.has_learned = may_learn && far_jumps_mark_blocks(&p.jumps);
	far_jumps_free(&p.jumps);
	free(p.threads);
	return summary;
}
