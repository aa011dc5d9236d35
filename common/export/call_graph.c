/*
 * `function` rows: the cost of each function, or of the callers or callees of one.
 *
 * A function that ends in a tail call has left the machine's stack, but its reader still thinks of
 * it as the caller. So here its frame stays, marked `has_jumped`, until the callee returns.
 */
#include "export/stack_formats.h"

enum graph_kind { FUNCTIONS, CALLERS, CALLEES };

struct cost {
	uint64_t calls, self, total, with_tail_calls;
	uint32_t open, open_or_jumped; /* its frames on the current stack */
	bool is_stub;
};

struct frame {
	const struct call_scope *scope;
	uint64_t weight_before;
	struct cost *charged; /* the caller or callee that what runs here counts for, or NULL */
	bool has_jumped;
};

struct stack_state {
	VEC(struct frame) frames;
	uint64_t counted;
};

struct graph {
	struct call_sink sink;
	enum graph_kind kind;
	struct stack_export to;
	struct call_capture capture;
	const bool *is_wanted;
	struct cost *costs; /* by scope */
	struct cost nobody; /* the unknown caller, or the function's own instructions */
	struct stack_state *stacks, *current;
};

static struct frame *top(struct stack_state *stack)
{
	return stack->frames.len ? &stack->frames.at[stack->frames.len - 1] : NULL;
}

static void count_open_frames(struct graph *g, uint32_t sign)
{
	VEC_EACH(frame, &g->current->frames) {
		g->costs[frame->scope->number].open += frame->has_jumped ? 0 : sign;
		g->costs[frame->scope->number].open_or_jumped += sign;
	}
}

/* Makes the thread's stack the current one, and counts what it has run since it last changed. */
static struct stack_state *catch_up(struct graph *g, const struct call_thread *t)
{
	struct stack_state *stack = &g->stacks[t->number];
	struct frame *frame = top(stack);

	if (UNLIKELY(stack != g->current) && g->kind == FUNCTIONS) {
		count_open_frames(g, UINT32_MAX);
		g->current = stack;
		count_open_frames(g, 1);
	}
	if (frame && frame->charged)
		frame->charged->self += t->weight - stack->counted;
	stack->counted = t->weight;
	return stack;
}

static void pop(struct graph *g, struct stack_state *stack)
{
	const struct frame *frame = &stack->frames.at[--stack->frames.len];
	struct cost *cost = &g->costs[frame->scope->number];

	if (g->kind == FUNCTIONS && !--cost->open_or_jumped)
		cost->with_tail_calls += stack->counted - frame->weight_before;
}

/* Functions that jump to each other in a loop must not pile up. */
static void cut_loop(struct graph *g, struct stack_state *stack, const struct call_scope *scope)
{
	size_t at = stack->frames.len;

	while (at && stack->frames.at[at - 1].has_jumped && stack->frames.at[at - 1].scope != scope)
		at--;
	if (at && stack->frames.at[at - 1].has_jumped)
		while (stack->frames.len >= at)
			pop(g, stack);
}

/* The linker's code between a caller and its callee. It is the caller of nothing. */
static bool is_stub(const char *name)
{
	const char *suffix = strrchr(name, '@');

	return (suffix && streq(suffix, "@plt")) || streq(name, ".plt") ||
	       starts_with(name, "_dl_runtime_resolve");
}

/*
 * Counts the call, and returns what its instructions count for. Each counts once: for the caller of
 * the outermost call of the function, or for the callee of the innermost.
 */
static struct cost *count_call(struct graph *g, struct stack_state *stack,
			       const struct call_scope *scope, bool counts)
{
	const struct frame *caller = top(stack);
	struct cost *own = &g->costs[scope->number], *around = caller ? caller->charged : NULL;

	if (g->kind == FUNCTIONS ||
	    (g->kind == CALLEES && caller && g->is_wanted[caller->scope->number])) {
		own->calls += counts;
		around = own;
	}
	if (g->kind == FUNCTIONS || !g->is_wanted[scope->number])
		return around;
	struct cost *edge =
		g->kind == CALLERS && caller ? &g->costs[caller->scope->number] : &g->nobody;

	edge->calls += counts && g->kind == CALLERS;
	return g->kind == CALLERS && around ? around : edge;
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct graph *g = (struct graph *)s;
	struct stack_state *stack = catch_up(g, t);
	struct cost *charged =
		count_call(g, stack, scope, t->is_selected && via != CALL_VIA_UNSEEN);

	(void)at;
	if (UNLIKELY(via == CALL_VIA_TAIL_CALL)) {
		cut_loop(g, stack, scope);
		charged = count_call(g, stack, scope, false);
	}
	g->costs[scope->number].open++;
	g->costs[scope->number].open_or_jumped++;
	VEC_PUSH(&stack->frames, ((struct frame){ scope, t->weight, charged, false }));
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct graph *g = (struct graph *)s;
	struct stack_state *stack = catch_up(g, t);
	struct frame *frame = top(stack);
	struct cost *cost = &g->costs[frame->scope->number];

	if (!--cost->open)
		cost->total += t->weight - frame->weight_before;
	if (until == CALL_UNTIL_TAIL_CALL) {
		frame->has_jumped = true;
		if (frame->scope->outer || g->costs[frame->scope->number].is_stub)
			pop(g, stack);
		return;
	}
	do
		pop(g, stack);
	while (top(stack) && top(stack)->has_jumped);
}

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct graph *g = (struct graph *)s;

	g->capture = *capture;
	g->is_wanted = g->kind == FUNCTIONS ? NULL : call_scopes_named(capture, g->to.function);
	g->costs = arena_zero(capture->memory, capture->scopes * sizeof(*g->costs));
	for (size_t i = 0; i < capture->scopes; i++)
		g->costs[i].is_stub = is_stub(capture->scope_list[i]->name);
	g->nobody = (struct cost){ 0 };
	g->current = g->stacks = arena_zero(capture->memory, capture->threads * sizeof(*g->stacks));
}

static void write_row(const struct graph *g, const char *sym, const char *dso,
		      const struct cost *cost)
{
	struct writer *out = g->to.rows;

	if (!cost->calls && !cost->self && (g->kind != FUNCTIONS || !cost->with_tail_calls))
		return;
	writer_row(out, "function");
	writer_set(out, "capture", value_string(g->capture.name));
	writer_set(out, "sym", value_string(sym));
	writer_set(out, "dso", value_string(dso));
	writer_set(out, "calls", value_uint(cost->calls));
	writer_set(out, "total", value_uint(g->kind == FUNCTIONS ? cost->total : cost->self));
	if (g->kind != FUNCTIONS)
		return;
	writer_set(out, "self", value_uint(cost->self));
	writer_set(out, "with_tail_calls", value_uint(cost->with_tail_calls));
}

static void end_capture(struct call_sink *s)
{
	struct graph *g = (struct graph *)s;

	for (size_t i = 0; i < g->capture.scopes; i++)
		write_row(g, g->capture.scope_list[i]->name, g->capture.scope_list[i]->dso,
			  &g->costs[i]);
	write_row(g, g->kind == CALLERS ? "[unknown]" : "[self]", NULL, &g->nobody);
	for (size_t i = 0; i < g->capture.threads; i++)
		VEC_FREE(&g->stacks[i].frames);
}

static void close_sink(struct call_sink *s)
{
	free(s);
}

static struct call_sink *open_graph(const struct stack_export *to, enum graph_kind kind)
{
	struct graph *g = xcalloc(1, sizeof(*g));

	g->sink = (struct call_sink){ begin_capture, enter, leave, .end = end_capture,
				      .close = close_sink };
	g->kind = kind;
	g->to = *to;
	return &g->sink;
}

static struct call_sink *open_functions(const struct stack_export *to)
{
	return open_graph(to, FUNCTIONS);
}

static struct call_sink *open_callers(const struct stack_export *to)
{
	return open_graph(to, CALLERS);
}

static struct call_sink *open_callees(const struct stack_export *to)
{
	return open_graph(to, CALLEES);
}

const struct stack_format stack_format_functions = { open_functions, .is_stream = true };
const struct stack_format stack_format_callers = { open_callers, .is_stream = true,
						   .function = FUNCTION_NEEDED };
const struct stack_format stack_format_callees = { open_callees, .is_stream = true,
						   .function = FUNCTION_NEEDED };
