#include "analysis/calls/replay.h"

enum { LEGS_AHEAD = 8 };

struct player {
	struct cpu_queues *queues;
	struct stacks *all;
	struct stack *stacks;
	struct replay_info info;
};

static struct replay_info outlook_of(const struct cpu_queues *queues)
{
	struct replay_info info = { .threads = keyset_count(&queues->threads) };

	VEC_EACH(queue, &queues->all) {
		const struct cpu_clock *clock = &(*queue)->clock;

		if (clock->unit > info.unit ||
		    (clock->unit == info.unit && clock->first_time < info.first_time)) {
			info.unit = clock->unit;
			info.first_time = clock->first_time;
		}
	}
	return info;
}

/* The clocks of two CPUs may disagree a little, but a thread's time must not fall. */
static struct moment no_earlier(struct moment moment, struct moment floor)
{
	if (moment.time == UNKNOWN || moment.time < floor.time)
		return (struct moment){ floor.time, true };
	return moment;
}

static void play_timed(struct player *p, struct stack *s, struct cpu_clock *clock,
		       const struct func_run *run)
{
	struct spool *spool = &p->queues->spool;
	bool usable = clock->unit == p->info.unit;

	if (s->ended.time < p->info.first_time)
		s->ended = (struct moment){ p->info.first_time, true };
	s->thread.now = no_earlier(
		usable ? clock_starting(spool, clock) : (struct moment){ UNKNOWN, true }, s->ended);
	stack_arrive(p->all, s, &p->all->blocks->all.at[run->first]);
	clock->position += run->insns;
	s->thread.insns += run->insns;
	s->ended = no_earlier(usable ? clock_ending(spool, clock) : s->thread.now, s->thread.now);
}

static void identify(struct call_sink *sink, struct call_thread *t,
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

static void play_stretch(struct player *p, struct cpu_queue *queue,
			 const struct thread_slice *slice)
{
	const struct call_block *blocks = p->all->blocks->all.at;
	struct stack *s = &p->stacks[slice->thread];
	const struct func_run *end = slice->runs + slice->count;
	bool timed = p->all->sink && p->info.unit != CLOCK_INSNS;

	identify(p->all->sink, &s->thread, slice, !s->known);
	s->known = true;
	for (const struct func_run *run = slice->runs; run < end; run++) {
		const struct call_block *first = &blocks[run->first];

		if (end - run > LEGS_AHEAD) {
			__builtin_prefetch(&blocks[run[LEGS_AHEAD].first]);
			__builtin_prefetch(&blocks[run[LEGS_AHEAD].last]);
		}
		if (UNLIKELY(!block_has_insns(first))) {
			stack_event(p->all, s, first);
			continue;
		}
		if (timed) {
			play_timed(p, s, &queue->clock, run);
		} else {
			s->thread.now.time = s->thread.insns;
			stack_arrive(p->all, s, first);
			s->ended.time = s->thread.insns += run->insns;
		}
		s->last = &blocks[run->last];
		s->last_el = slice->el;
		s->next = run + 1 < end ? blocks[run[1].first].start : slice->next;
	}
}

static void play(struct player *p, struct call_sink *sink)
{
	struct cpu_queue *queue;

	p->all->sink = sink;
	p->all->runs = 0;
	p->stacks = xcalloc(p->info.threads, sizeof(*p->stacks));
	cpu_queues_rewind(p->queues);
	for (const struct thread_slice *slice; (slice = cpu_queues_next(p->queues, &queue));)
		play_stretch(p, queue, slice);
	for (size_t i = 0; i < p->info.threads; i++) {
		stack_end(p->all, &p->stacks[i], NULL);
		VEC_FREE(&p->stacks[i].frames);
	}
	free(p->stacks);
}

void replay(struct cpu_queues *queues, struct stacks *all, struct call_sink *sink)
{
	struct player p = { queues, all, .info = outlook_of(queues) };

	play(&p, NULL);
	sink->begin(sink, &p.info);
	play(&p, sink);
}
