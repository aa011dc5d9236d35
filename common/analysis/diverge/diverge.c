/* Notes the routes of both runs, compares them, and hears the second again for its stacks. */
#include "analysis/diverge/internal.h"
#include "image/symbols/program.h"

struct function {
	uint32_t name;
	struct program *program;
	uint64_t start; /* its `off`; 0 for code that has no symbol */
};

struct thread_state {
	struct call_thread thread;
	struct route route;
	bool is_paired;
	struct divergence *parting; /* in the second run, or NULL */
	uint64_t insns, insns_to_parting;
};

struct stack_state {
	uint32_t depth, handler_depth; /* the latter is 0 outside handlers */
	backtrace frames;
};

struct diverge {
	struct call_sink sink;
	void (*found)(void *arg, const struct divergence *d);
	void *arg;
	struct diverge_totals totals;
	struct page_store store;
	struct keyset names;
	VEC(struct function) functions;
	VEC(struct thread_state) runs[2];

	/* Of the current capture. */
	size_t stack_count;
	struct thread_state *threads; /* NULL if it is not to be compared */
	struct stack_state *stacks;
	uint32_t *function_of; /* by scope: a number plus 1, or 0 until needed */
	bool takes_stacks;
};

static uint32_t function_at(struct diverge *d, const struct call_place *at)
{
	const struct call_scope *scope = at->scope;
	uint32_t *number = &d->function_of[scope->number];

	if (!*number) {
		uint32_t name = keyset_add(&d->names, scope->name, strlen(scope->name), NULL);
		uint64_t start =
			scope->named ? symbol_owner(program_function(scope->program, at->off))->off
				     : 0;

		VEC_PUSH(&d->functions, ((struct function){ name, scope->program, start }));
		*number = (uint32_t)d->functions.len;
	}
	return *number - 1;
}

static void add_gap(struct route *route)
{
	if (route_last(route) && route_last(route)->name != STRETCH_GAP)
		route_add(route, (struct stretch){ .name = STRETCH_GAP });
}

/* Returns how many instructions the route has gained. */
static uint32_t add_run(struct diverge *d, struct route *route, const struct call_thread *t,
			const struct call_run *run)
{
	const struct call_place *at = run->start;
	uint64_t last_address = call_last_place(t).address, end = call_last_end(t);

	if (last_address == UNKNOWN) {
		add_gap(route);
		return 0;
	}
	uint32_t function = function_at(d, at);
	uint64_t off = at->off == UNKNOWN ? at->address : at->off;
	struct stretch *last = route_last(route), s = {
		d->functions.at[function].name,
		function,
		(uint32_t)(off - d->functions.at[function].start),
		(uint32_t)(end - at->address),
		(uint32_t)run->insns,
		(uint32_t)(end - last_address),
	};
	/* The kernel repeats a system call that a signal has interrupted. */
	bool repeats = last && s.offset == last->offset + last->size - last->last_size;

	if (!last || last->name != s.name || (s.offset != last->offset + last->size && !repeats)) {
		route_add(route, s);
		return s.insns;
	}
	last->size = s.offset + s.size - last->offset;
	last->insns += s.insns - repeats;
	last->last_size = s.last_size;
	return s.insns - repeats;
}

static void ran(struct call_sink *sink, const struct call_thread *t, const struct call_run *run)
{
	struct diverge *d = (struct diverge *)sink;
	struct stack_state *stack = &d->stacks[t->number];

	if (stack->depth < stack->handler_depth)
		stack->handler_depth = 0;
	if (!d->threads || stack->handler_depth || !t->is_selected)
		return;
	struct thread_state *state = &d->threads[t->owner];
	uint64_t before = state->insns;

	if (d->takes_stacks && (!state->parting || before >= state->insns_to_parting))
		return;
	state->insns += add_run(d, &state->route, t, run);
	if (d->takes_stacks && state->insns >= state->insns_to_parting)
		backtrace_copy(&state->parting->stack, &d->stacks[t->number].frames);
}

static void enter(struct call_sink *sink, const struct call_thread *t,
		  const struct call_scope *scope, const struct call_place *at, enum call_via via)
{
	struct diverge *d = (struct diverge *)sink;
	struct stack_state *stack = &d->stacks[t->number];

	/* What a handler jumps to is still part of it. */
	if (stack->depth++ < stack->handler_depth && via != CALL_VIA_TAIL_CALL)
		stack->handler_depth = 0;
	if (!stack->handler_depth && (via == CALL_VIA_EXCEPTION || via == CALL_VIA_SIGNAL))
		stack->handler_depth = stack->depth;
	if (d->takes_stacks)
		backtrace_enter(&stack->frames, t, scope, at, via);
}

static void leave(struct call_sink *sink, const struct call_thread *t, enum call_until until)
{
	struct diverge *d = (struct diverge *)sink;
	struct stack_state *stack = &d->stacks[t->number];

	(void)until;
	if (stack->depth-- < stack->handler_depth)
		stack->handler_depth = 0;
	stack->frames.len -= d->takes_stacks;
}

static void rename_thread(struct call_sink *sink, const struct call_thread *t)
{
	struct diverge *d = (struct diverge *)sink;

	if (!d->threads)
		return;
	d->threads[t->owner].thread = *t;
	d->threads[t->owner].thread.fiber = 0;
	d->threads[t->owner].thread.comm = keyset_intern(&d->names, t->comm);
}

static void restart(struct call_sink *sink, const struct call_thread *t, const char *reason)
{
	struct diverge *d = (struct diverge *)sink;

	(void)reason;
	if (d->threads)
		add_gap(&d->threads[t->owner].route);
}

static void begin_capture(struct call_sink *sink, const struct call_capture *capture)
{
	struct diverge *d = (struct diverge *)sink;
	unsigned side = d->totals.captures;

	d->totals.captures += capture->threads > 0;
	d->stack_count = capture->threads;
	d->stacks = arena_zero(capture->memory, capture->threads * sizeof(*d->stacks));
	d->function_of = arena_zero(capture->memory, capture->scopes * sizeof(*d->function_of));
	d->takes_stacks = false;
	d->threads = NULL;
	if (side > 1 || !capture->threads)
		return;
	for (size_t i = 0; i < capture->threads; i++)
		VEC_PUSH(&d->runs[side], ((struct thread_state){ .route.queue.store = &d->store }));
	d->threads = d->runs[side].at;
}

static struct diverge_place place_of(const struct diverge *d, struct stretch s, uint32_t skip)
{
	if (s.name == STRETCH_GAP)
		return (struct diverge_place){ .off = UNKNOWN };
	const struct function *f = &d->functions.at[s.function];
	/* A cold part may lie before its function. */
	int64_t sym_off = f->start ? (int32_t)(s.offset + skip) : (int64_t)s.offset + skip;

	return (struct diverge_place){ keyset_key(&d->names, s.name), f->program,
				       f->program ? f->start + (uint64_t)sym_off : UNKNOWN,
				       sym_off };
}

static void compare_pair(struct diverge *d, struct thread_state *a, struct thread_state *b)
{
	struct comparison c = routes_compare(&a->route, &b->route);

	a->is_paired = b->is_paired = true;
	d->totals.pairs++;
	d->totals.parted += c.parts;
	d->totals.shared += c.shared;
	d->totals.uncompared += c.uncompared;
	if (!c.parts)
		return;
	b->parting = xmalloc(sizeof(*b->parting));
	*b->parting = (struct divergence){ { a->thread, b->thread },
					   c.shared,
					   c.gaps,
					   .last.off = UNKNOWN,
					   .next = { place_of(d, c.next[0], 0),
						     place_of(d, c.next[1], 0) } };
	if (c.last.insns)
		b->parting->last = place_of(d, c.last, c.last.size - c.last.last_size);
	b->insns_to_parting = c.last.insns ? c.insns_of_second : 0;
}

/* Threads get rising IDs as they are made. */
static int by_age(const void *left, const void *right)
{
	const struct call_thread *a = &(*(struct thread_state *const *)left)->thread,
				 *b = &(*(struct thread_state *const *)right)->thread;

	return a->tid != b->tid	  ? COMPARE(a->tid, b->tid)
	       : a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu)
				  : COMPARE(a->owner, b->owner);
}

static int by_name_and_age(const void *left, const void *right)
{
	const struct call_thread *a = &(*(struct thread_state *const *)left)->thread,
				 *b = &(*(struct thread_state *const *)right)->thread;

	return a->comm != b->comm ? COMPARE((uintptr_t)a->comm, (uintptr_t)b->comm)
				  : by_age(left, right);
}

/* Pairs the threads that are left in the order of their age: those of one name, or any. */
static void pair_threads(struct diverge *d, bool by_name)
{
	VEC(struct thread_state *) lists[2] = { 0 };
	size_t at[2] = { 0 };

	for (int side = 0; side < 2; side++) {
		VEC_EACH(state, &d->runs[side])
			if (state->insns && !state->is_paired)
				VEC_PUSH(&lists[side], state);
		VEC_SORT(&lists[side], by_name ? by_name_and_age : by_age);
	}
	while (at[0] < lists[0].len && at[1] < lists[1].len) {
		struct thread_state *a = lists[0].at[at[0]], *b = lists[1].at[at[1]];
		int order =
			by_name ? COMPARE((uintptr_t)a->thread.comm, (uintptr_t)b->thread.comm) : 0;

		if (!order)
			compare_pair(d, a, b);
		at[0] += order <= 0;
		at[1] += order >= 0;
	}
	for (int side = 0; side < 2; side++) {
		d->totals.unpaired[side] = lists[side].len - at[side];
		VEC_FREE(&lists[side]);
	}
}

static bool again(struct call_sink *sink)
{
	struct diverge *d = (struct diverge *)sink;

	if (!d->threads || d->threads != d->runs[1].at || d->takes_stacks)
		return false;
	pair_threads(d, true);
	pair_threads(d, false);
	VEC_EACH(state, &d->runs[1]) {
		page_queue_free(&state->route.queue);
		state->route = (struct route){ .queue.store = &d->store };
		state->insns = 0;
	}
	spill_close(&d->store.spill);
	return d->takes_stacks = d->totals.parted && !d->store.failed;
}

static void end_capture(struct call_sink *sink)
{
	struct diverge *d = (struct diverge *)sink;

	for (size_t i = 0; i < d->stack_count; i++) {
		VEC_FREE(&d->stacks[i].frames);
		if (d->takes_stacks && d->threads[i].parting)
			d->found(d->arg, d->threads[i].parting);
	}
}

static void close_sink(struct call_sink *sink)
{
	struct diverge *d = (struct diverge *)sink;

	for (int side = 0; side < 2; side++) {
		VEC_EACH(state, &d->runs[side]) {
			page_queue_free(&state->route.queue);
			if (state->parting)
				VEC_FREE(&state->parting->stack);
			free(state->parting);
		}
		VEC_FREE(&d->runs[side]);
	}
	page_store_free(&d->store);
	keyset_free(&d->names);
	VEC_FREE(&d->functions);
	free(d);
}

struct call_sink *diverge_open(void (*found)(void *arg, const struct divergence *d), void *arg)
{
	struct diverge *d = xcalloc(1, sizeof(*d));

	d->sink = (struct call_sink){ begin_capture, enter,	 leave, rename_thread, restart,
				      end_capture,   close_sink, ran,	.again = again };
	d->found = found;
	d->arg = arg;
	return &d->sink;
}

int diverge_totals(const struct call_sink *sink, struct diverge_totals *totals, struct error *err)
{
	const struct diverge *d = (const struct diverge *)sink;

	*totals = d->totals;
	if (d->store.failed)
		*err = d->store.failure;
	return d->store.failed ? -1 : 0;
}
