#include "analysis/calls/selection.h"

#include "base/spill.h"

enum { PAGE_CALLS = 1 << 16 };

#define DROPPED UINT64_MAX

struct open_call {
	uint64_t number; /* in the order of entry */
	uint64_t began, selected;
};

struct stack_state {
	VEC(struct open_call) calls;
	uint64_t selected;	   /* runs so far */
	uint32_t dropped_depth;	   /* while telling: the open frames that did not pass */
	uint64_t ended, all_ended; /* for its own thread: calls that pass, so far and in all */
};

struct selection {
	struct call_sink sink, *to;
	struct call_selection which;
	enum { COUNTING, MEASURING, TELLING } hearing;
	struct call_capture capture;
	struct stack_state *stacks;
	uint64_t from, until; /* the times of what was selected */

	/* Each call's duration, or DROPPED. One page of them is in memory. */
	uint64_t calls, page[PAGE_CALLS];
	struct spill pages;
	bool failed;
	struct error failure;
};

static uint64_t page_offset(uint64_t call)
{
	return call / PAGE_CALLS * PAGE_CALLS * sizeof(uint64_t);
}

static void store(struct selection *s, uint64_t offset, const void *bytes, size_t len)
{
	s->failed = s->failed || spill_write(&s->pages, offset, bytes, len, &s->failure);
}

static void note_duration(struct selection *s, uint64_t call, uint64_t duration)
{
	if (call / PAGE_CALLS == (s->calls - 1) / PAGE_CALLS)
		s->page[call % PAGE_CALLS] = duration;
	else
		store(s, call * sizeof(duration), &duration, sizeof(duration));
}

static uint64_t next_duration(struct selection *s)
{
	if (s->pages.size && s->calls % PAGE_CALLS == 0 && !s->failed)
		s->failed = spill_read(&s->pages, page_offset(s->calls), s->page, sizeof(s->page),
				       &s->failure);
	return s->failed ? DROPPED : s->page[s->calls++ % PAGE_CALLS];
}

/* The thread as the sink is to see it. */
static struct call_thread shown(const struct selection *s, const struct call_thread *t)
{
	struct call_thread copy = *t;

	if (s->which.clips && s->capture.clock >= CALL_CLOCK_TICKS && s->from <= s->until)
		copy.now.time = MIN(MAX(t->now.time, s->from), s->until);
	return copy;
}

static void enter(struct call_sink *sink, const struct call_thread *t,
		  const struct call_scope *scope, const struct call_place *at, enum call_via via)
{
	struct selection *s = (struct selection *)sink;
	struct stack_state *stack = &s->stacks[t->number];

	if (s->hearing != TELLING) {
		if (s->hearing == MEASURING && s->calls && s->calls % PAGE_CALLS == 0)
			store(s, page_offset(s->calls - 1), s->page, sizeof(s->page));
		VEC_PUSH(&stack->calls,
			 ((struct open_call){ s->calls++, t->now.time, stack->selected }));
		return;
	}
	uint64_t duration = next_duration(s);

	if (duration == DROPPED || stack->dropped_depth) {
		stack->dropped_depth++;
		return;
	}
	struct call_thread copy = shown(s, t);

	copy.duration = duration;
	s->to->enter(s->to, &copy, scope, at, via);
}

static void measure(struct selection *s, const struct call_thread *t, enum call_until until)
{
	struct stack_state *stack = &s->stacks[t->number], *thread = &s->stacks[t->owner];
	const struct open_call *call = &stack->calls.at[--stack->calls.len];
	uint64_t duration = t->now.time - call->began;
	bool passes = stack->selected > call->selected && duration >= s->which.min_duration;

	thread->ended += passes && until != CALL_UNTIL_END;
	if (s->which.last && thread->ended + s->which.last <= thread->all_ended)
		passes = false;
	if (s->hearing == MEASURING)
		note_duration(s, call->number, passes ? duration : DROPPED);
}

static void leave(struct call_sink *sink, const struct call_thread *t, enum call_until until)
{
	struct selection *s = (struct selection *)sink;

	if (s->hearing != TELLING) {
		measure(s, t, until);
	} else if (s->stacks[t->number].dropped_depth) {
		s->stacks[t->number].dropped_depth--;
	} else {
		struct call_thread copy = shown(s, t);

		s->to->leave(s->to, &copy, until);
	}
}

static void ran(struct call_sink *sink, const struct call_thread *t, const struct call_run *run)
{
	struct selection *s = (struct selection *)sink;

	if (!t->is_selected)
		return;
	s->stacks[t->number].selected++;
	s->from = MIN(s->from, t->now.time);
	s->until = MAX(s->until, run->ended.time);
}

static void rename_thread(struct call_sink *sink, const struct call_thread *t)
{
	struct selection *s = (struct selection *)sink;

	if (s->hearing == TELLING && s->to->rename && s->stacks[t->number].selected)
		s->to->rename(s->to, t);
}

/* Whether the sink is to hear of an event that is no call. */
static bool tells_event(const struct selection *s, const struct call_thread *t)
{
	return s->hearing == TELLING && t->is_selected && s->stacks[t->number].selected;
}

static void restart(struct call_sink *sink, const struct call_thread *t, const char *reason)
{
	struct selection *s = (struct selection *)sink;
	struct call_thread copy = shown(s, t);

	if (tells_event(s, t) && s->to->restart)
		s->to->restart(s->to, &copy, reason);
}

static void park(struct call_sink *sink, const struct call_thread *t)
{
	struct selection *s = (struct selection *)sink;
	struct call_thread copy = shown(s, t);

	if (tells_event(s, t) && s->to->park)
		s->to->park(s->to, &copy);
}

static void resume(struct call_sink *sink, const struct call_thread *t)
{
	struct selection *s = (struct selection *)sink;
	struct call_thread copy = shown(s, t);

	if (tells_event(s, t) && s->to->resume)
		s->to->resume(s->to, &copy);
}

static void begin_capture(struct call_sink *sink, const struct call_capture *capture)
{
	struct selection *s = (struct selection *)sink;

	s->capture = *capture;
	s->stacks = arena_zero(capture->memory, capture->threads * sizeof(*s->stacks));
	s->hearing = s->which.last ? COUNTING : MEASURING;
	s->calls = s->until = 0;
	s->from = UINT64_MAX;
	sink->ran = ran;
}

static bool again(struct call_sink *sink)
{
	struct selection *s = (struct selection *)sink;

	if (s->hearing == TELLING)
		return false;
	if (s->hearing == MEASURING && s->calls > PAGE_CALLS)
		store(s, page_offset(s->calls - 1), s->page, sizeof(s->page));
	for (size_t i = 0; i < s->capture.threads; i++) {
		s->stacks[i].all_ended = s->stacks[i].ended;
		s->stacks[i].ended = 0;
	}
	s->calls = 0;
	s->hearing = s->hearing == COUNTING ? MEASURING : TELLING;
	if (s->hearing == TELLING) {
		sink->ran = NULL;
		s->to->begin(s->to, &s->capture);
	}
	return true;
}

static void end_capture(struct call_sink *sink)
{
	struct selection *s = (struct selection *)sink;

	if (s->to->end)
		s->to->end(s->to);
	for (size_t i = 0; i < s->capture.threads; i++)
		VEC_FREE(&s->stacks[i].calls);
	spill_close(&s->pages);
}

static void close_sink(struct call_sink *sink)
{
	struct selection *s = (struct selection *)sink;

	s->to->close(s->to);
	free(s);
}

struct call_sink *call_selection_open(const struct call_selection *which, struct call_sink *to)
{
	struct selection *s = xcalloc(1, sizeof(*s));

	s->sink = (struct call_sink){ begin_capture, enter,	  leave,	 rename_thread,
				      restart,	     end_capture, close_sink,	 ran,
				      park,	     resume,	  .again = again };
	s->to = to;
	s->which = *which;
	return &s->sink;
}

int call_selection_status(const struct call_sink *selection, struct error *err)
{
	const struct selection *s = (const struct selection *)selection;

	if (s->failed)
		*err = s->failure;
	return s->failed ? -1 : 0;
}
