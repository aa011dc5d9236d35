#include "analysis/calls/replay.h"

enum { LEGS_AHEAD = 8 };

struct player {
	struct lanes *lanes;
	struct stacks *all;
	struct stack *stacks;
	struct outlook outlook;
};

static struct outlook outlook_of(const struct lanes *lanes)
{
	struct outlook outlook = { .threads = keyset_count(&lanes->threads) };

	VEC_EACH(lane, &lanes->all) {
		const struct lane_clock *clock = &(*lane)->clock;

		if (clock->unit > outlook.unit ||
		    (clock->unit == outlook.unit && clock->first_time < outlook.first_time)) {
			outlook.unit = clock->unit;
			outlook.first_time = clock->first_time;
		}
	}
	return outlook;
}

/* The clocks of two CPUs may disagree a little, but a thread's time must not fall. */
static struct moment no_earlier(struct moment moment, struct moment floor)
{
	if (moment.time == UNKNOWN || moment.time < floor.time)
		return (struct moment){ floor.time, true };
	return moment;
}

static void play_timed(struct player *p, struct stack *s, struct lane_clock *clock,
		       const struct leg *leg)
{
	struct spool *spool = &p->lanes->spool;
	bool usable = clock->unit == p->outlook.unit;

	if (s->ended.time < p->outlook.first_time)
		s->ended = (struct moment){ p->outlook.first_time, true };
	s->thread.now = no_earlier(
		usable ? clock_starting(spool, clock) : (struct moment){ UNKNOWN, true }, s->ended);
	stack_arrive(p->all, s, &p->all->blocks->all.at[leg->first]);
	clock->position += leg->insns;
	s->thread.insns += leg->insns;
	s->ended = no_earlier(usable ? clock_ending(spool, clock) : s->thread.now, s->thread.now);
}

static void identify(struct sink *sink, struct thread *t, const struct stretch *stretch,
		     bool is_new)
{
	bool renamed = is_new;

	t->cpu = stretch->cpu;
	t->tid = stretch->tid;
	t->el = stretch->el;
	t->number = (uint32_t)stretch->thread;
	if (is_new || (stretch->pid >= 0 && stretch->pid != t->pid)) {
		t->pid = stretch->pid;
		renamed = true;
	}
	if (stretch->comm && stretch->comm != t->comm) {
		t->comm = stretch->comm;
		renamed = true;
	}
	if (renamed && sink && sink->rename)
		sink->rename(sink, t);
}

static void play_stretch(struct player *p, struct lane *lane, const struct stretch *stretch)
{
	const struct block *blocks = p->all->blocks->all.at;
	struct stack *s = &p->stacks[stretch->thread];
	const struct leg *end = stretch->legs + stretch->count;
	bool timed = p->all->sink && p->outlook.unit != CLOCK_INSNS;

	identify(p->all->sink, &s->thread, stretch, !s->known);
	s->known = true;
	for (const struct leg *leg = stretch->legs; leg < end; leg++) {
		const struct block *first = &blocks[leg->first];

		if (end - leg > LEGS_AHEAD) {
			__builtin_prefetch(&blocks[leg[LEGS_AHEAD].first]);
			__builtin_prefetch(&blocks[leg[LEGS_AHEAD].last]);
		}
		if (UNLIKELY(!block_has_insns(first))) {
			stack_event(p->all, s, first);
			continue;
		}
		if (timed) {
			play_timed(p, s, &lane->clock, leg);
		} else {
			s->thread.now.time = s->thread.insns;
			stack_arrive(p->all, s, first);
			s->ended.time = s->thread.insns += leg->insns;
		}
		s->last = &blocks[leg->last];
		s->last_el = stretch->el;
		s->next = leg + 1 < end ? blocks[leg[1].first].start : stretch->next;
	}
}

static void play(struct player *p, struct sink *sink)
{
	struct lane *lane;

	p->all->sink = sink;
	p->all->runs = 0;
	p->stacks = xcalloc(p->outlook.threads, sizeof(*p->stacks));
	lanes_rewind(p->lanes);
	for (const struct stretch *stretch; (stretch = lanes_next(p->lanes, &lane));)
		play_stretch(p, lane, stretch);
	for (size_t i = 0; i < p->outlook.threads; i++) {
		stack_end(p->all, &p->stacks[i], NULL);
		VEC_FREE(&p->stacks[i].frames);
	}
	free(p->stacks);
}

void replay(struct lanes *lanes, struct stacks *all, struct sink *sink)
{
	struct player p = { lanes, all, .outlook = outlook_of(lanes) };

	play(&p, NULL);
	sink->begin(sink, &p.outlook);
	play(&p, sink);
}
