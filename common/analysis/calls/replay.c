/* Plays the slices of a capture through the stacks of their threads, and gives them their times. */
#include "analysis/calls/stack_internal.h"

enum { SURVEYS_MAX = 4 };

struct player {
	struct call_capture capture;
	struct stacks all;
	struct stack *stacks; /* of each thread */
	bool has_marks;	      /* a plan has marked some blocks */

	/* Of the current slice. */
	struct cpu_queue *queue;
	struct stack *stack;
	uint64_t position; /* of the next run, in the input */
};

/* The clocks of two CPUs may disagree a little, but a thread's time must not fall. */
static struct call_moment no_earlier(struct call_moment moment, struct call_moment floor)
{
	if (moment.time == UNKNOWN || moment.time < floor.time)
		return (struct call_moment){ floor.time, true };
	return moment;
}

static void play_timed(struct player *p, struct stack *s, struct cpu_clock *clock,
		       const struct func_run *run)
{
	bool usable = clock->unit == p->capture.clock;

	if (s->on.ended.time < p->capture.first_time)
		s->on.ended = (struct call_moment){ p->capture.first_time, true };
	s->on.thread.now = no_earlier(usable ? cpu_clock_starting(clock)
					     : (struct call_moment){ UNKNOWN, true },
				      s->on.ended);
	s->on.thread.stamp =
		usable ? MIN(clock->before.time, s->on.thread.now.time) : s->on.thread.now.time;
	call_stack_arrive(&p->all, s, &p->all.blocks->all.at[run->first]);
	clock->position += run->insns;
	s->on.thread.insns += run->insns;
	s->on.ended =
		no_earlier(usable ? cpu_clock_ending(clock) : s->on.thread.now, s->on.thread.now);
}

static void update_thread(struct call_sink *sink, struct call_thread *t,
			  const struct thread_slice *slice, bool is_new)
{
	bool renamed = is_new;

	t->cpu = slice->cpu;
	t->tid = slice->tid;
	t->el = slice->el;
	if (is_new || (slice->pid >= 0 && slice->pid != t->pid)) {
		t->pid = slice->pid;
		renamed = true;
	}
	if (slice->comm && slice->comm != t->comm) {
		t->comm = slice->comm;
		renamed = true;
	}
	if (renamed && sink && sink->rename)
		sink->rename(sink, t);
}

static uint64_t cycles_of(struct cpu_queue *queue, uint64_t insns)
{
	uint64_t before = queue->cycles_spent;

	if (queue->cycles.unit != CALL_CLOCK_CYCLES)
		return 0;
	queue->cycles.position += insns;
	queue->cycles_spent = cpu_clock_starting(&queue->cycles).time;
	return queue->cycles_spent - before;
}

/* The slow way, for any clock and weight. Returns the weight. */
static uint64_t play_weighed(struct player *p, struct stack *s, struct cpu_queue *queue,
			     const struct func_run *run)
{
	uint64_t cycles = cycles_of(queue, run->insns);

	if (p->capture.clock >= CALL_CLOCK_TICKS) {
		play_timed(p, s, &queue->clock, run);
	} else {
		s->on.thread.now.time = s->on.ended.time;
		call_stack_arrive(&p->all, s, &p->all.blocks->all.at[run->first]);
		s->on.thread.insns += run->insns;
		s->on.ended.time += p->capture.clock == CALL_CLOCK_CYCLES ? cycles : run->insns;
	}
	s->on.thread.cycles += cycles;
	if (p->capture.weight == CALL_WEIGHT_TIME)
		return s->on.ended.time - s->on.thread.now.time;
	return p->capture.weight == CALL_WEIGHT_CYCLES ? cycles : run->insns;
}

static bool is_weighed(const struct player *p)
{
	return p->all.sink &&
	       (p->capture.clock != CALL_CLOCK_INSNS || p->capture.weight != CALL_WEIGHT_INSNS);
}

/* With `follows`, the block that ran last is known to have led to the first. */
static void play_runs(struct player *p, const struct func_run *run, const struct func_run *end,
		      bool follows)
{
	const struct call_block *blocks = p->all.blocks->all.at;
	struct stack *s = p->stack;
	bool weighs = is_weighed(p), tells_runs = p->all.sink && p->all.sink->ran;

	for (; run < end; run++, follows = true) {
		const struct call_block *first = &blocks[run->first];
		uint64_t weight = run->insns;

		if (end - run > PREFETCH_RUNS) {
			__builtin_prefetch(&blocks[run[PREFETCH_RUNS].first]);
			__builtin_prefetch(&blocks[run[PREFETCH_RUNS].last]);
		}
		if (follows)
			s->next = first->start.address;
		if (weighs) {
			weight = play_weighed(p, s, p->queue, run);
		} else {
			s->on.thread.now.time = s->on.ended.time;
			call_stack_arrive(&p->all, s, first);
			s->on.thread.insns += run->insns;
			s->on.ended.time += run->insns;
		}
		s->on.thread.weight += s->on.thread.is_selected ? weight : 0;
		s->on.thread.last = s->last = &blocks[run->last];
		if (UNLIKELY(tells_runs)) {
			p->all.sink->ran(p->all.sink, &s->on.thread,
					 &(struct call_run){ p->position, run->insns, s->on.ended,
							     &first->start });
			p->position += run->insns;
		}
		s->last_el = s->on.thread.el;
	}
}

/* Whether the stack can do without the calls of a nest, as far as that shows before it is read. */
static bool may_pass_nest(const struct player *p)
{
	const struct fiber *f = &p->stack->on;
	const struct call_sink *sink = p->all.sink;

	if (f->frames.len - p->stack->floor + SLICE_RUNS_MAX >= CALLS_DEPTH_MAX)
		return false;
	return !sink || (sink->nest && !is_weighed(p) && (f->inside || !p->all.is_inside));
}

/* Returns false if its runs must be played one by one. */
static bool tell_nest(struct player *p, const struct packed_nest *nest)
{
	struct call_nested_run runs[SLICE_RUNS_MAX];
	const struct fiber *f = &p->stack->on;

	if (p->has_marks && (p->stack->last->may_switch || !nest_holds(p->all.blocks, nest)))
		return false;
	if (!p->all.sink)
		return true;
	if (f->depth + nest->count / 2 > p->all.max_depth)
		return false;
	if (f->thread.is_selected) {
		nest_unpack_scopes(p->all.blocks, nest, runs);
		p->all.sink->nest(p->all.sink, &f->thread, runs, nest->count);
	}
	return true;
}

static void play_nest(struct player *p, const struct func_run *whole)
{
	struct cpu_queue *queue = p->queue;
	struct stack *s = p->stack;
	bool passes = may_pass_nest(p);

	queue->nests_passed++;
	if (!passes || p->all.sink || p->has_marks) {
		const struct packed_nest *nest = nests_take(&queue->nests, queue->nests_passed);
		struct func_run runs[SLICE_RUNS_MAX];

		queue->nests_passed = 0;
		if (nest && !(passes && tell_nest(p, nest))) {
			nest_unpack(nest, runs);
			play_runs(p, runs, runs + nest->count, true);
			return;
		}
	}
	s->on.thread.insns += whole->insns;
	s->on.ended.time += whole->insns;
	s->on.thread.weight += s->on.thread.is_selected ? whole->insns : 0;
	s->on.thread.last = s->last = &p->all.blocks->all.at[whole->last];
}

static void play_slice(void *player, struct cpu_queue *queue, const struct thread_slice *slice)
{
	struct player *p = player;
	const struct call_block *blocks = p->all.blocks->all.at;
	struct stack *s = &p->stacks[slice->thread];
	const struct func_run *run = slice->runs, *end = run + slice->count;

	p->queue = queue;
	p->stack = s;
	p->position = slice->position;
	if (!s->known)
		s->on.thread.owner = s->on.thread.number = s->number = (uint32_t)slice->thread;
	s->on.is_muted = slice->is_muted;
	fiber_select(&p->all, &s->on);
	update_thread(p->all.sink, &s->on.thread, slice, !s->known);
	s->known = true;
	for (; run < end && !block_has_insns(&blocks[run->first]); run++)
		call_stack_event(&p->all, s, &blocks[run->first]);
	if (run == end)
		return;
	for (const struct func_run *first = run, *stop; run < end; run = stop + (stop < end)) {
		for (stop = run; stop < end && stop->first != NEST_BLOCK;)
			stop++;
		play_runs(p, run, stop, run != first);
		if (stop < end)
			play_nest(p, stop);
	}
	s->next = slice->next;
}

static void play(struct player *p, struct cpu_queues *queues)
{
	p->stacks = xcalloc(p->all.threads, sizeof(*p->stacks));
	cpu_queues_each(queues, play_slice, p);
	for (size_t i = 0; i < p->all.threads; i++) {
		struct stack *s = &p->stacks[i];

		call_stack_end(&p->all, s, NULL);
		VEC_FREE(&s->on.frames);
		VEC_FREE(&s->unstarted);
		VEC_FREE(&s->places);
	}
	free(p->stacks);
}

/* A plan may find switches and landings that the survey took for ordinary branches. */
static void survey(struct player *p, struct cpu_queues *queues, struct call_blocks *blocks)
{
	struct plan_summary plan = { .has_learned = true };

	for (unsigned round = 1; plan.has_learned; round++) {
		path_store_free(&p->all.paths);
		play(p, queues);
		plan = plan_paths(&p->all.paths, &p->all.chains, blocks, p->all.threads,
				  round < SURVEYS_MAX);
		p->has_marks |= plan.has_learned;
	}
	p->capture.has_fibers = plan.has_switches;
	/* Each thread has its own stack, and may run another. */
	p->capture.threads =
		plan.has_switches ? 2 * p->all.threads + plan.most_parked : p->all.threads;
}

static void tell_sink(struct player *p, struct cpu_queues *queues, struct call_losses *losses)
{
	struct stacks *all = &p->all;

	all->losses = losses;
	all->next_path = all->fibers = 0;
	all->numbers_used = (uint32_t)all->threads;
	all->idle = xcalloc(p->capture.threads, sizeof(*all->idle));
	all->is_vacant = xcalloc(all->threads, sizeof(*all->is_vacant));
	play(p, queues);
	for (size_t i = 0; i < p->capture.threads; i++) {
		fiber_end_frames(all, &all->idle[i], CALL_UNTIL_END);
		VEC_FREE(&all->idle[i].frames);
	}
	VEC_FREE(&all->free_fibers);
	free(all->is_vacant);
	free(all->idle);
}

/* The capture's clock is the best that any of its CPUs has. */
static int choose_clock(struct call_capture *capture, const struct cpu_queues *queues,
			const struct calls_options *options, struct error *err)
{
	const char *name = queues->path ? queues->path : "the trace";

	VEC_EACH(queue, &queues->all) {
		const struct cpu_clock *clock = &(*queue)->clock;

		capture->has_cycles |= (*queue)->cycles.unit == CALL_CLOCK_CYCLES;
		if (clock->unit > capture->clock ||
		    (clock->unit == capture->clock && clock->first_time < capture->first_time)) {
			capture->clock = clock->unit;
			capture->first_time = clock->first_time;
		}
	}
	if (capture->has_cycles && options->timed)
		capture->clock = MAX(capture->clock, CALL_CLOCK_CYCLES);
	if (!queues->arrivals)
		return 0;
	if (capture->weight == CALL_WEIGHT_CYCLES && !capture->has_cycles)
		return error_set(
			err,
			"%s has no cycle counts: record it with cycle counting on (cycacc, for perf), or weigh by insns",
			name);
	if (capture->weight == CALL_WEIGHT_TIME && capture->clock < CALL_CLOCK_TICKS)
		return error_set(err, "%s has no timestamps: record it with them, or weigh by %s",
				 name, capture->has_cycles ? "cycles" : "insns");
	if (options->needs_ns && capture->clock != CALL_CLOCK_NS)
		return error_set(
			err,
			"%s has no times in seconds: give the duration as a plain number of %s",
			name, call_clock_names[capture->clock]);
	return 0;
}

int call_replay(struct cpu_queues *queues, struct call_blocks *blocks,
		const struct calls_options *options, struct call_sink *sink,
		struct call_losses *losses, struct error *err)
{
	struct arena memory = { 0 };
	struct call_losses repeated = { 0 };
	struct player p = {
		.capture = { .name = queues->name,
			     .scopes = blocks->scopes.len,
			     .scope_list = blocks->scopes.at,
			     .memory = &memory,
			     .weight = options->weight },
		.all = { blocks, options->max_depth, .paths.failures = queues->store,
			 .threads = keyset_count(&queues->threads) },
	};

	if (choose_clock(&p.capture, queues, options, err))
		return -1;
	chains_init(&p.all.chains);
	survey(&p, queues, blocks);
	p.all.sink = sink;
	if (options->inside)
		p.all.is_inside = call_scopes_named(&p.capture, options->inside);
	sink->begin(sink, &p.capture);
	tell_sink(&p, queues, losses);
	while (sink->again && sink->again(sink))
		tell_sink(&p, queues, &repeated);
	if (sink->end)
		sink->end(sink);
	findings_free(&repeated.restarts);
	arena_free(&memory);
	path_store_free(&p.all.paths);
	chains_free(&p.all.chains);
	return 0;
}
