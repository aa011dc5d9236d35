/* Plays the slices of a capture through the stacks of their threads, and gives them their times. */
#include "analysis/calls/stack_internal.h"

enum { PREFETCH_RUNS = 8 };

struct player {
	struct call_capture capture;
	struct stacks all;
	struct stack *stacks; /* of each thread */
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

	if (s->ended.time < p->capture.first_time)
		s->ended = (struct call_moment){ p->capture.first_time, true };
	s->thread.now = no_earlier(usable ? cpu_clock_starting(clock)
					  : (struct call_moment){ UNKNOWN, true },
				   s->ended);
	call_stack_arrive(&p->all, s, &p->all.blocks->all.at[run->first]);
	clock->position += run->insns;
	s->thread.insns += run->insns;
	s->ended = no_earlier(usable ? cpu_clock_ending(clock) : s->thread.now, s->thread.now);
}

static void update_thread(struct call_sink *sink, struct call_thread *t,
			  const struct thread_slice *slice, bool is_new)
{
	bool renamed = is_new;

	t->cpu = slice->cpu;
	t->tid = slice->tid;
	t->el = slice->el;
	t->number = (uint32_t)slice->thread;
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

static void play_slice(void *player, struct cpu_clock *clock, const struct thread_slice *slice)
{
	struct player *p = player;
	const struct call_block *blocks = p->all.blocks->all.at;
	struct stack *s = &p->stacks[slice->thread];
	const struct func_run *end = slice->runs + slice->count;
	bool timed = p->all.sink && p->capture.clock != CALL_CLOCK_INSNS;
	bool tells_runs = p->all.sink && p->all.sink->ran;
	uint64_t position = slice->position;

	update_thread(p->all.sink, &s->thread, slice, !s->known);
	s->known = true;
	for (const struct func_run *run = slice->runs; run < end; run++) {
		const struct call_block *first = &blocks[run->first];

		if (end - run > PREFETCH_RUNS) {
			__builtin_prefetch(&blocks[run[PREFETCH_RUNS].first]);
			__builtin_prefetch(&blocks[run[PREFETCH_RUNS].last]);
		}
		if (UNLIKELY(!block_has_insns(first))) {
			call_stack_event(&p->all, s, first);
			continue;
		}
		if (timed) {
			play_timed(p, s, clock, run);
		} else {
			s->thread.now.time = s->thread.insns;
			call_stack_arrive(&p->all, s, first);
			s->ended.time = s->thread.insns += run->insns;
		}
		s->thread.weight = s->thread.insns;
		if (UNLIKELY(tells_runs)) {
			p->all.sink->ran(p->all.sink, &s->thread,
					 &(struct call_run){ position, run->insns, s->ended });
			position += run->insns;
		}
		s->thread.last = s->last = &blocks[run->last];
		s->last_el = slice->el;
		s->next = run + 1 < end ? blocks[run[1].first].start.address : slice->next;
	}
}

static void play(struct player *p, struct cpu_queues *queues, struct call_sink *sink)
{
	p->all.sink = sink;
	p->all.paths = 0;
	p->stacks = xcalloc(p->capture.threads, sizeof(*p->stacks));
	cpu_queues_each(queues, play_slice, p);
	for (size_t i = 0; i < p->capture.threads; i++) {
		call_stack_end(&p->all, &p->stacks[i], NULL);
		VEC_FREE(&p->stacks[i].frames);
	}
	free(p->stacks);
}

void call_replay(struct cpu_queues *queues, const struct call_blocks *blocks, unsigned max_depth,
		 struct call_sink *sink, struct findings *losses)
{
	struct arena memory = { 0 };
	struct player p = { .capture = { queues->name, keyset_count(&queues->threads),
					 blocks->scopes.len, .memory = &memory },
			    .all = { blocks, max_depth, .losses = losses } };

	/* The capture's clock is the best that any of its CPUs has. */
	VEC_EACH(queue, &queues->all) {
		const struct cpu_clock *clock = &(*queue)->clock;

		if (clock->unit > p.capture.clock ||
		    (clock->unit == p.capture.clock && clock->first_time < p.capture.first_time)) {
			p.capture.clock = clock->unit;
			p.capture.first_time = clock->first_time;
		}
	}
	play(&p, queues, NULL);
	sink->begin(sink, &p.capture);
	play(&p, queues, sink);
	uint64_t too_deep = p.all.too_deep;
	struct findings repeated = { 0 };

	for (p.all.losses = &repeated; sink->again && sink->again(sink);)
		play(&p, queues, sink);
	findings_free(&repeated);
	if (sink->end)
		sink->end(sink);
	arena_free(&memory);
	if (too_deep)
		findings_raise(
			losses, &FINDING_DEPTH_LIMIT, NULL, too_deep, UNKNOWN,
			"Frames past the depth limit are counted as part of the deepest one shown");
	keyset_free(&p.all.callers);
	VEC_FREE(&p.all.callers_of);
}
