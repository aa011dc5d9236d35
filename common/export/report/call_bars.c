/*
 * A call is kept if it lasted at least the threshold, which rises whenever too many are. A call
 * among its function's slowest may be much shorter, so that the page can jump to it. The callers of
 * a kept call are always kept.
 */
#include "export/report/call_bars_internal.h"

struct open_call {
	uint64_t begin, order, weight, insns;
	uint32_t function;
	bool was_selected;
};

struct stack_state {
	VEC(struct open_call) calls;
	uint32_t track;		/* plus 1 */
	uint64_t weight, since; /* at its last event */
	uint64_t parked_at;
	uint32_t fiber; /* these two are those of its track */
	int32_t tid;
};

/* Choosing the bars */

static bool is_among_slowest(const struct call_bars *c, const struct bar *bar)
{
	const struct slowest *s = &c->slowest.at[bar->function];

	for (size_t i = 0; i < MIN(s->count, SLOWEST); i++)
		if (s->calls[i].order == bar->order)
			return true;
	return false;
}

/* Ask about the bars of a track in the order of their ends. */
static bool keeps(const struct call_bars *c, const struct bar *bar, uint32_t *needed)
{
	if (bar->depth == PARKED)
		return bar->duration >= c->threshold;
	if (bar->duration < c->threshold && bar->depth >= *needed &&
	    (bar->duration < c->threshold / SLOWEST_FAVOUR || !is_among_slowest(c, bar)))
		return false;
	*needed = bar->depth;
	return true;
}

void call_bars_thin_out(struct call_bars *c, size_t limit)
{
	while (c->bars.len > limit && c->threshold < UINT64_MAX / 2) {
		size_t kept = 0;

		c->threshold += c->threshold / 2 + 1;
		VEC_EACH(track, &c->tracks)
			track->needed = 0;
		VEC_EACH(bar, &c->bars)
			if (keeps(c, bar, &c->tracks.at[bar->track].needed))
				c->bars.at[kept++] = *bar;
		c->bars.len = kept;
	}
	c->bars.len = c->bars.len > limit ? 0 : c->bars.len;
}

static void offer_bar(struct call_bars *c, const struct bar *bar)
{
	if (!keeps(c, bar, &c->tracks.at[bar->track].needed))
		return;
	VEC_PUSH(&c->bars, *bar);
	if (c->bars.len == (size_t)2 * BARS_MAX)
		call_bars_thin_out(c, BARS_MAX);
}

static void offer_slowest(struct slowest *s, const struct bar *bar, uint64_t insns)
{
	size_t at = MIN(s->count, SLOWEST);

	s->count++;
	s->sum += (double)bar->duration;
	for (; at && (bar->duration > s->calls[at - 1].duration ||
		      (bar->duration == s->calls[at - 1].duration &&
		       bar->order < s->calls[at - 1].order));
	     at--)
		if (at < SLOWEST)
			s->calls[at] = s->calls[at - 1];
	if (at < SLOWEST)
		s->calls[at] = (struct slow_call){ bar->begin, bar->duration, bar->order,
						   insns,      bar->track,    bar->depth };
}

/* The sink */

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct call_bars *c = (struct call_bars *)s;

	VEC_PUSH(&c->timelines,
		 ((struct timeline){ capture->name ? xstrdup(capture->name) : NULL, capture->clock,
				     capture->clock >= CALL_CLOCK_TICKS ? capture->first_time : 0,
				     .from = UNKNOWN }));
	c->timeline = &c->timelines.at[c->timelines.len - 1];
	c->weight = capture->weight;
	c->stack_count = capture->threads;
	c->stacks = arena_zero(capture->memory, capture->threads * sizeof(*c->stacks));
	c->functions = ARENA_ARRAY(capture->memory, uint32_t, capture->scopes);
	for (size_t i = 0; i < capture->scopes; i++)
		c->functions[i] = data_function(c->data, capture->scope_list[i]->name,
						capture->scope_list[i]->dso);
	while (c->slowest.len < keyset_count(&c->data->functions))
		VEC_PUSH(&c->slowest, (struct slowest){ 0 });
}

/* A stack keeps its track while it has frames, or is the same fiber of the same thread. */
static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	struct call_bars *c = (struct call_bars *)s;
	struct stack_state *stack = &c->stacks[t->number];

	if (!stack->track ||
	    (!stack->calls.len && (stack->fiber != t->fiber || stack->tid != t->tid))) {
		VEC_PUSH(&c->tracks, ((struct track){ (uint32_t)c->timelines.len - 1, t->fiber,
						      .cpu = t->cpu, .tid = t->tid }));
		stack->track = (uint32_t)c->tracks.len;
		stack->fiber = t->fiber;
		stack->tid = t->tid;
	}
	c->tracks.at[stack->track - 1].name = data_function(c->data, t->comm ? t->comm : "", NULL);
}

static struct stack_state *catch_up(struct call_bars *c, const struct call_thread *t)
{
	struct stack_state *stack = &c->stacks[t->number];
	uint64_t now = t->now.time - MIN(t->now.time, c->timeline->origin);

	if (UNLIKELY(!stack->track))
		rename_thread(&c->sink, t);
	if (t->weight != stack->weight) {
		c->timeline->from = MIN(c->timeline->from, stack->since);
		c->timeline->to = MAX(c->timeline->to, now);
	}
	stack->weight = t->weight;
	stack->since = now;
	return stack;
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct call_bars *c = (struct call_bars *)s;
	struct stack_state *stack = catch_up(c, t);

	(void)at;
	(void)via;
	VEC_PUSH(&stack->calls,
		 ((struct open_call){ stack->since, c->entered++, t->weight, t->insns,
				      c->functions[scope->number], t->is_selected }));
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct call_bars *c = (struct call_bars *)s;
	struct stack_state *stack = catch_up(c, t);
	const struct open_call *call = &stack->calls.at[--stack->calls.len];
	const struct bar bar = { call->begin,	   stack->since - call->begin,
				 call->order,	   call->function,
				 stack->track - 1, (uint32_t)stack->calls.len };

	(void)until;
	/* A short call may take no whole cycle or tick. */
	if (t->weight == call->weight && (c->weight == CALL_WEIGHT_INSNS || !call->was_selected ||
					  !t->is_selected || t->insns == call->insns))
		return;
	c->calls++;
	offer_slowest(&c->slowest.at[bar.function], &bar, t->insns - call->insns);
	offer_bar(c, &bar);
}

static void park(struct call_sink *s, const struct call_thread *t)
{
	struct stack_state *stack = catch_up((struct call_bars *)s, t);

	stack->parked_at = stack->since;
}

static void resume(struct call_sink *s, const struct call_thread *t)
{
	struct call_bars *c = (struct call_bars *)s;
	struct stack_state *stack = catch_up(c, t);

	if (stack->calls.len && stack->since > stack->parked_at)
		offer_bar(c, &(struct bar){ stack->parked_at, stack->since - stack->parked_at,
					    c->entered++, PARKED, stack->track - 1, PARKED });
}

static void end_capture(struct call_sink *s)
{
	struct call_bars *c = (struct call_bars *)s;

	for (size_t i = 0; i < c->stack_count; i++)
		VEC_FREE(&c->stacks[i].calls);
}

struct call_bars *call_bars_new(struct page_data *d)
{
	struct call_bars *c = xcalloc(1, sizeof(*c));

	c->sink = (struct call_sink){
		begin_capture,	    enter,	  leave,	   rename_thread,
		.end = end_capture, .park = park, .resume = resume
	};
	c->data = d;
	return c;
}

struct call_sink *call_bars_sink(struct call_bars *c)
{
	return &c->sink;
}

void call_bars_free(struct call_bars *c)
{
	VEC_EACH(timeline, &c->timelines)
		free(timeline->capture);
	VEC_FREE(&c->timelines);
	VEC_FREE(&c->tracks);
	VEC_FREE(&c->bars);
	VEC_FREE(&c->slowest);
	free(c);
}
