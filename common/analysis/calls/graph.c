#include "analysis/calls/graph.h"

/* A large program's edges are far from the CPU, so they are added up this many at a time. */
enum { EDGE_BATCH = 256 };

/* Scopes that share a row of a table share this, so that one within the other is recursion. */
struct scope_state {
	uint32_t open, open_or_jumped; /* its frames on the current stack */
	bool is_stub;
};

struct frame {
	const struct call_scope *scope;
	uint64_t weight_before;
	uint64_t not_of_caller; /* what ran in deeper frames of its caller's subject */
	uint32_t outer; /* the depth, from 1, of the next frame out that has its subject; or 0 */
	bool has_jumped;
	bool counts; /* as a call from the frame below it */
};

struct stack_state {
	VEC(struct frame) frames;
	uint64_t counted;
};

struct graph_sink {
	struct call_sink sink;
	struct call_graph_reader reader;
	struct call_graph graph;
	HASH_MAP(struct call_edge) edges;
	struct call_edge batch[EDGE_BATCH];
	size_t batched;

	/* In the current capture's memory. */
	struct call_cost *costs;
	struct scope_state **states; /* of each scope */
	uint32_t *innermost; /* for each subject, the depth of its top frame on the current stack */
	struct stack_state *stacks, *current;
};

static struct frame *top(struct stack_state *stack)
{
	return stack->frames.len ? &stack->frames.at[stack->frames.len - 1] : NULL;
}

static struct scope_state *state_of(const struct graph_sink *b, const struct call_scope *scope)
{
	return b->states[scope->number];
}

static uint32_t subject_of(const struct graph_sink *b, const struct call_scope *scope)
{
	return b->graph.subjects && scope ? b->graph.subjects[scope->number] : CALL_NO_SUBJECT;
}

/* Counts the frames of the current stack in, or out. */
static void count_open_frames(struct graph_sink *b, bool in)
{
	uint32_t depth = 0, step = in ? 1 : UINT32_MAX;

	VEC_EACH(frame, &b->current->frames) {
		uint32_t subject = subject_of(b, frame->scope);

		state_of(b, frame->scope)->open += frame->has_jumped ? 0 : step;
		state_of(b, frame->scope)->open_or_jumped += step;
		depth += in;
		if (subject != CALL_NO_SUBJECT)
			b->innermost[subject] = depth;
	}
}

/* Makes the thread's stack the current one, and counts what it has run since it last changed. */
static struct stack_state *catch_up(struct graph_sink *b, const struct call_thread *t)
{
	struct stack_state *stack = &b->stacks[t->number];
	struct frame *frame = top(stack);

	if (UNLIKELY(stack != b->current)) {
		count_open_frames(b, false);
		b->current = stack;
		count_open_frames(b, true);
	}
	if (frame)
		b->costs[frame->scope->number].self += t->weight - stack->counted;
	stack->counted = t->weight;
	return stack;
}

static uint64_t hash_edge(const struct call_edge *edge)
{
	return hash_u64((uintptr_t)edge->caller * 0x10001 + (uintptr_t)edge->callee);
}

static void add_batch(struct graph_sink *b)
{
	for (const struct call_edge *edge = b->batch; edge < b->batch + b->batched; edge++) {
		HASH_MAP_RESERVE(at, &b->edges, 1024, 70, at->callee, hash_edge(at));
		struct call_edge *sum = HASH_MAP_FIND(
			at, &b->edges, hash_edge(edge),
			!at->callee || (at->caller == edge->caller && at->callee == edge->callee));

		b->edges.used += !sum->callee;
		*sum = (struct call_edge){ edge->caller, edge->callee, sum->calls + edge->calls,
					   sum->of_callee + edge->of_callee,
					   sum->of_caller + edge->of_caller };
	}
	b->batched = 0;
}

static void add_edge(struct graph_sink *b, struct call_edge edge)
{
	if (subject_of(b, edge.callee) == CALL_NO_SUBJECT &&
	    subject_of(b, edge.caller) == CALL_NO_SUBJECT)
		return;
	if (b->edges.size)
		__builtin_prefetch(HASH_MAP_HOME(&b->edges, hash_edge(&edge)));
	b->batch[b->batched++] = edge;
	if (b->batched == EDGE_BATCH)
		add_batch(b);
}

static void pop(struct graph_sink *b, struct stack_state *stack)
{
	struct frame *frame = &stack->frames.at[--stack->frames.len];
	uint64_t weight = stack->counted - frame->weight_before;
	uint32_t subject = subject_of(b, frame->scope);

	if (!--state_of(b, frame->scope)->open_or_jumped)
		b->costs[frame->scope->number].with_tail_calls += weight;
	if (subject != CALL_NO_SUBJECT)
		b->innermost[subject] = frame->outer;
	if (frame->outer)
		stack->frames.at[frame->outer].not_of_caller += weight;
	add_edge(b, (struct call_edge){ top(stack) ? top(stack)->scope : NULL, frame->scope,
					frame->counts, frame->outer ? 0 : weight,
					weight - frame->not_of_caller });
}

/* Functions that jump to each other in a loop must not pile up. */
static void cut_loop(struct graph_sink *b, struct stack_state *stack,
		     const struct call_scope *scope)
{
	size_t at = stack->frames.len;

	while (at && stack->frames.at[at - 1].has_jumped && stack->frames.at[at - 1].scope != scope)
		at--;
	if (at && stack->frames.at[at - 1].has_jumped)
		while (stack->frames.len >= at)
			pop(b, stack);
}

/* The linker's code between a caller and its callee. It is the caller of nothing. */
static bool is_stub(const char *name)
{
	const char *suffix = strrchr(name, '@');

	return (suffix && streq(suffix, "@plt")) || streq(name, ".plt") ||
	       starts_with(name, "_dl_runtime_resolve");
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct graph_sink *b = (struct graph_sink *)s;
	struct stack_state *stack = catch_up(b, t);
	struct frame frame = { scope, t->weight,
			       .counts = t->is_selected && via != CALL_VIA_UNSEEN };
	uint32_t subject = subject_of(b, scope);

	(void)at;
	b->costs[scope->number].calls += frame.counts;
	/* The call is the jumper's, even if that closes a loop and so leaves the stack. */
	if (UNLIKELY(via == CALL_VIA_TAIL_CALL)) {
		add_edge(b, (struct call_edge){ top(stack) ? top(stack)->scope : NULL, scope,
						.calls = frame.counts });
		frame.counts = false;
		cut_loop(b, stack, scope);
	}
	if (subject != CALL_NO_SUBJECT) {
		frame.outer = b->innermost[subject];
		b->innermost[subject] = (uint32_t)stack->frames.len + 1;
	}
	state_of(b, scope)->open++;
	state_of(b, scope)->open_or_jumped++;
	VEC_PUSH(&stack->frames, frame);
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct graph_sink *b = (struct graph_sink *)s;
	struct stack_state *stack = catch_up(b, t);
	struct frame *frame = top(stack);
	struct scope_state *state = state_of(b, frame->scope);

	if (!--state->open)
		b->costs[frame->scope->number].total += t->weight - frame->weight_before;
	if (until == CALL_UNTIL_TAIL_CALL) {
		frame->has_jumped = true;
		if (frame->scope->outer || state->is_stub)
			pop(b, stack);
		return;
	}
	do
		pop(b, stack);
	while (top(stack) && top(stack)->has_jumped);
}

static void share_states(struct graph_sink *b, const struct call_capture *capture)
{
	struct scope_state *states = arena_zero(capture->memory, capture->scopes * sizeof(*states));
	struct keyset rows = { 0 };
	struct buf key = { 0 };

	b->states = ARENA_ARRAY(capture->memory, struct scope_state *, capture->scopes);
	for (size_t i = 0; i < capture->scopes; i++) {
		const struct call_scope *scope = capture->scope_list[i];

		key.len = 0;
		buf_add(&key, scope->name, strlen(scope->name) + 1);
		buf_puts(&key, scope->dso && !b->reader.joins_binaries ? scope->dso : "");
		b->states[i] = &states[keyset_add(&rows, key.at, key.len, NULL)];
		b->states[i]->is_stub = is_stub(scope->name);
	}
	buf_free(&key);
	keyset_free(&rows);
}

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct graph_sink *b = (struct graph_sink *)s;

	b->costs = arena_zero(capture->memory, capture->scopes * sizeof(*b->costs));
	b->graph = (struct call_graph){ *capture, .costs = b->costs };
	share_states(b, capture);
	b->current = b->stacks = arena_zero(capture->memory, capture->threads * sizeof(*b->stacks));
	if (!b->reader.choose_subjects)
		return;
	uint32_t *subjects = ARENA_ARRAY(capture->memory, uint32_t, capture->scopes);

	b->reader.choose_subjects(b->reader.arg, capture, subjects);
	b->graph.subjects = subjects;
	b->innermost = arena_zero(capture->memory, capture->scopes * sizeof(*b->innermost));
}

static void end_capture(struct call_sink *s)
{
	struct graph_sink *b = (struct graph_sink *)s;

	add_batch(b);
	b->graph.edges = b->edges.slots;
	for (size_t i = 0; i < b->edges.size; i++)
		if (b->edges.slots[i].callee)
			b->edges.slots[b->graph.edge_count++] = b->edges.slots[i];
	b->reader.take(b->reader.arg, &b->graph);
	for (size_t i = 0; i < b->graph.capture.threads; i++)
		VEC_FREE(&b->stacks[i].frames);
	HASH_MAP_FREE(&b->edges);
}

static void close_sink(struct call_sink *s)
{
	free(s);
}

struct call_sink *call_graph_open(const struct call_graph_reader *reader)
{
	struct graph_sink *b = xcalloc(1, sizeof(*b));

	b->sink = (struct call_sink){ begin_capture, enter, leave, .end = end_capture,
				      .close = close_sink };
	b->reader = *reader;
	return &b->sink;
}
