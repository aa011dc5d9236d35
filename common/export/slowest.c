/*
 * The longest calls of a function, and a median one. The first hearing takes each call's duration,
 * and the second follows those that were chosen.
 */
#include "base/heap.h"
#include "export/slowest_internal.h"
#include "expr/function_name.h"

enum { TREE_DEPTH_MAX = 64 };

/* Marks in a duration. */
#define IS_PARTIAL (UINT64_C(1) << 63)
#define IS_UNSELECTED UINT64_MAX

struct open_call {
	uint64_t number, began, weight;
	uint32_t depth;
	bool was_seen;
};

struct stack_state {
	uint32_t depth;
	VEC(struct open_call) calls; /* of the function, in the first hearing */
	backtrace frames;
	VEC(struct chosen_call *) following;
};

struct slowest {
	struct call_sink sink;
	struct stack_export to;
	struct slowest_calls found;
	const bool *is_wanted;
	struct stack_state *stacks;
	VEC(uint64_t) durations;

	/* For the second hearing. */
	VEC(struct chosen_call *) due; /* by falling number */
	uint64_t entered;
};

/* The first hearing */

static void time_entry(struct call_sink *sink, const struct call_thread *t,
		       const struct call_scope *scope, const struct call_place *at,
		       enum call_via via)
{
	struct slowest *s = (struct slowest *)sink;
	struct stack_state *stack = &s->stacks[t->number];

	(void)at;
	stack->depth++;
	if (!s->is_wanted[scope->number])
		return;
	VEC_PUSH(&stack->calls, ((struct open_call){ s->durations.len, t->now.time, t->weight,
						     stack->depth, via != CALL_VIA_UNSEEN }));
	VEC_PUSH(&s->durations, IS_UNSELECTED);
}

static bool ends_well(enum call_until until)
{
	return until != CALL_UNTIL_GAP && until != CALL_UNTIL_END;
}

static void time_exit(struct call_sink *sink, const struct call_thread *t, enum call_until until)
{
	struct slowest *s = (struct slowest *)sink;
	struct stack_state *stack = &s->stacks[t->number];
	uint32_t depth = stack->depth--;

	if (!stack->calls.len || stack->calls.at[stack->calls.len - 1].depth != depth)
		return;
	const struct open_call *call = &stack->calls.at[--stack->calls.len];
	bool is_whole = call->was_seen && ends_well(until);

	if (t->weight == call->weight)
		return;
	s->durations.at[call->number] =
		MIN(t->now.time - call->began, IS_PARTIAL - 2) | (is_whole ? 0 : IS_PARTIAL);
	s->found.calls++;
	s->found.whole_calls += is_whole;
}

/* The choice */

static inline bool is_shorter(const struct chosen_call *a, const struct chosen_call *b)
{
	return a->duration != b->duration ? a->duration < b->duration : a->number > b->number;
}

static int longest_first(const void *a, const void *b)
{
	return is_shorter(a, b) - is_shorter(b, a);
}

static void choose_longest(struct slowest *s)
{
	struct chosen_call call = { 0 };

	VEC_EACH(duration, &s->durations) {
		call.number = (uint64_t)(duration - s->durations.at);
		call.duration = *duration & ~IS_PARTIAL;
		if (*duration == IS_UNSELECTED)
			continue;
		if (s->found.longest.len < s->to.count) {
			HEAP_PUSH(&s->found.longest, is_shorter, call);
		} else if (is_shorter(s->found.longest.at, &call)) {
			*s->found.longest.at = call;
			HEAP_SETTLE(&s->found.longest, is_shorter);
		}
	}
	VEC_SORT(&s->found.longest, longest_first);
}

/* Finds the duration by bisection, which needs no sorted copy. */
static void choose_median(struct slowest *s)
{
	uint64_t low = 0, high = s->found.longest.at->duration;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2, within = 0;

		VEC_EACH(duration, &s->durations)
			within += *duration <= middle;
		if (2 * within >= s->found.whole_calls)
			high = middle;
		else
			low = middle + 1;
	}
	while (s->durations.at[s->found.median.number] != low)
		s->found.median.number++;
	s->found.median.duration = low;
}

static int by_falling_number(const void *a, const void *b)
{
	return COMPARE((*(struct chosen_call *const *)b)->number,
		       (*(struct chosen_call *const *)a)->number);
}

/* The second hearing */

static void enter_node(struct chosen_call *call, const struct call_scope *scope, uint64_t time)
{
	if (++call->depth > TREE_DEPTH_MAX)
		return;
	uint32_t node = call->tree.at[call->node].child;

	while (node && call->tree.at[node].scope != scope)
		node = call->tree.at[node].sibling;
	if (!node) {
		node = (uint32_t)call->tree.len;
		VEC_PUSH(&call->tree,
			 ((struct call_node){ scope, call->node,
					      .sibling = call->tree.at[call->node].child }));
		call->tree.at[call->node].child = node;
	}
	call->node = node;
	call->tree.at[node].calls++;
	call->tree.at[node].began = time;
}

static void follow_entry(struct call_sink *sink, const struct call_thread *t,
			 const struct call_scope *scope, const struct call_place *at,
			 enum call_via via)
{
	struct slowest *s = (struct slowest *)sink;
	struct stack_state *stack = &s->stacks[t->number];

	(void)at;
	VEC_PUSH(&stack->frames, ((struct call_place){ .scope = scope }));
	VEC_EACH(call, &stack->following)
		enter_node(*call, scope, t->now.time);
	if (!s->is_wanted[scope->number])
		return;
	while (s->due.len && s->due.at[s->due.len - 1]->number == s->entered) {
		struct chosen_call *call = s->due.at[--s->due.len];

		call->entry = *t;
		call->is_whole = via != CALL_VIA_UNSEEN;
		backtrace_copy(&call->stack, &stack->frames);
		VEC_PUSH(&call->tree,
			 ((struct call_node){ scope, .calls = 1, .duration = call->duration }));
		VEC_PUSH(&stack->following, call);
	}
	s->entered++;
}

static void follow_exit(struct call_sink *sink, const struct call_thread *t, enum call_until until)
{
	struct stack_state *stack = &((struct slowest *)sink)->stacks[t->number];

	stack->frames.len--;
	for (size_t i = stack->following.len; i--;) {
		struct chosen_call *call = stack->following.at[i];
		struct call_node *node = &call->tree.at[call->node];

		if (!call->depth) {
			call->exit = *t;
			call->is_whole &= ends_well(until);
			stack->following.len--;
		} else if (call->depth-- <= TREE_DEPTH_MAX) {
			node->duration += t->now.time - node->began;
			call->node = node->parent;
		}
	}
}

static bool again(struct call_sink *sink)
{
	struct slowest *s = (struct slowest *)sink;

	if (sink->enter == follow_entry || !s->found.calls)
		return false;
	choose_longest(s);
	VEC_EACH(call, &s->found.longest)
		VEC_PUSH(&s->due, call);
	if (s->found.whole_calls) {
		choose_median(s);
		VEC_PUSH(&s->due, &s->found.median);
	}
	VEC_SORT(&s->due, by_falling_number);
	sink->enter = follow_entry;
	sink->leave = follow_exit;
	return true;
}

static void begin_capture(struct call_sink *sink, const struct call_capture *capture)
{
	struct slowest *s = (struct slowest *)sink;

	s->found = (struct slowest_calls){ *capture, .function = s->to.function->wanted };
	s->is_wanted = call_scopes_named(capture, s->to.function);
	s->stacks = arena_zero(capture->memory, capture->threads * sizeof(*s->stacks));
	s->entered = 0;
	sink->enter = time_entry;
	sink->leave = time_exit;
}

static void write_row(const struct slowest_calls *found, const struct chosen_call *call,
		      struct writer *out)
{
	struct buf stack = { 0 };

	words_add_folded(&stack, &call->stack);
	writer_row(out, "stat");
	if (found->capture.name)
		writer_set(out, "capture", value_string(found->capture.name));
	writer_set(out, "tid", value_id(call->entry.tid));
	writer_set_hinted(out, "begin", value_uint(call->entry.now.time),
			  found->capture.clock == CALL_CLOCK_NS ? HINT_TIME : HINT_DEC);
	writer_set(out, "duration", value_uint(call->duration));
	writer_set(out, "median",
		   value_known(found->whole_calls ? found->median.duration : UNKNOWN));
	writer_set(out, "clock", value_string(call_clock_names[found->capture.clock]));
	writer_set(out, "total_insns", value_uint(call->exit.insns - call->entry.insns));
	writer_set(out, "stack", value_text(stack.at, stack.len));
	buf_free(&stack);
}

static void forget_call(struct chosen_call *call)
{
	VEC_FREE(&call->stack);
	VEC_FREE(&call->tree);
}

static void end_capture(struct call_sink *sink)
{
	struct slowest *s = (struct slowest *)sink;

	if (!s->to.rows && s->found.calls)
		slowest_write_text(&s->found, &s->to);
	VEC_EACH(call, &s->found.longest) {
		if (s->to.rows)
			write_row(&s->found, call, s->to.rows);
		forget_call(call);
	}
	forget_call(&s->found.median);
	for (size_t i = 0; i < s->found.capture.threads; i++) {
		VEC_FREE(&s->stacks[i].calls);
		VEC_FREE(&s->stacks[i].frames);
		VEC_FREE(&s->stacks[i].following);
	}
	VEC_FREE(&s->found.longest);
	VEC_FREE(&s->durations);
	VEC_FREE(&s->due);
}

static void close_sink(struct call_sink *sink)
{
	free(sink);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct slowest *s = xcalloc(1, sizeof(*s));

	s->sink = (struct call_sink){ begin_capture, .end = end_capture, .close = close_sink,
				      .again = again };
	s->to = *to;
	return &s->sink;
}

const struct stack_format stack_format_slowest = { open_sink, .needs_time = true,
						   .may_be_stream = true,
						   .function = FUNCTION_NEEDED };
