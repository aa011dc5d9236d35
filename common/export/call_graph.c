/* `function` rows: the cost of each function, or of the callers or callees of one. */
#include "analysis/calls/graph.h"
#include "export/stack_formats.h"

static void write_row(const struct stack_export *to, const struct call_graph *graph,
		      const char *sym, const char *dso, const struct call_cost *cost)
{
	writer_row(to->rows, "function");
	writer_set(to->rows, "capture", value_string(graph->capture.name));
	writer_set(to->rows, "sym", value_string(sym));
	writer_set(to->rows, "dso", value_string(dso));
	writer_set(to->rows, "calls", value_uint(cost->calls));
	writer_set(to->rows, "total", value_uint(cost->total));
}

static void write_functions(void *arg, const struct call_graph *graph)
{
	const struct stack_export *to = arg;

	for (size_t i = 0; i < graph->capture.scopes; i++) {
		const struct call_scope *scope = graph->capture.scope_list[i];
		const struct call_cost *cost = &graph->costs[i];

		if (!cost->calls && !cost->self && !cost->with_tail_calls)
			continue;
		write_row(to, graph, scope->name, scope->dso, cost);
		writer_set(to->rows, "self", value_uint(cost->self));
		writer_set(to->rows, "with_tail_calls", value_uint(cost->with_tail_calls));
	}
}

static void choose_function(void *arg, const struct call_capture *capture, uint32_t *subjects)
{
	const bool *is_named = call_scopes_named(capture, ((struct stack_export *)arg)->function);

	for (size_t i = 0; i < capture->scopes; i++)
		subjects[i] = is_named[i] ? 0 : CALL_NO_SUBJECT;
}

/* A cost for each scope, and after those one for what has no scope. */
static struct call_cost *new_costs(const struct call_graph *graph)
{
	return arena_zero(graph->capture.memory,
			  (graph->capture.scopes + 1) * sizeof(struct call_cost));
}

static void write_costs(const struct stack_export *to, const struct call_graph *graph,
			const struct call_cost *costs, const char *last_name)
{
	for (size_t i = 0; i <= graph->capture.scopes; i++) {
		const struct call_scope *scope =
			i < graph->capture.scopes ? graph->capture.scope_list[i] : NULL;

		if (costs[i].calls || costs[i].total)
			write_row(to, graph, scope ? scope->name : last_name,
				  scope ? scope->dso : NULL, &costs[i]);
	}
}

static void write_callers(void *arg, const struct call_graph *graph)
{
	struct call_cost *costs = new_costs(graph);

	for (size_t i = 0; i < graph->edge_count; i++) {
		const struct call_edge *edge = &graph->edges[i];
		size_t caller = edge->caller ? edge->caller->number : graph->capture.scopes;

		if (graph->subjects[edge->callee->number] == CALL_NO_SUBJECT)
			continue;
		costs[caller].calls += edge->calls;
		costs[caller].total += edge->of_callee;
	}
	write_costs(arg, graph, costs, "[unknown]");
}

static void write_callees(void *arg, const struct call_graph *graph)
{
	struct call_cost *costs = new_costs(graph);

	for (size_t i = 0; i < graph->edge_count; i++) {
		const struct call_edge *edge = &graph->edges[i];

		if (!edge->caller || graph->subjects[edge->caller->number] == CALL_NO_SUBJECT)
			continue;
		costs[edge->callee->number].calls += edge->calls;
		costs[edge->callee->number].total += edge->of_caller;
	}
	for (size_t i = 0; i < graph->capture.scopes; i++)
		if (graph->subjects[i] != CALL_NO_SUBJECT)
			costs[graph->capture.scopes].total += graph->costs[i].self;
	write_costs(arg, graph, costs, "[self]");
}

static struct call_sink *open_functions(const struct stack_export *to)
{
	return call_graph_open(&(struct call_graph_reader){ NULL, write_functions, (void *)to,
							    to->joins_binaries });
}

static struct call_sink *open_callers(const struct stack_export *to)
{
	return call_graph_open(
		&(struct call_graph_reader){ choose_function, write_callers, .arg = (void *)to });
}

static struct call_sink *open_callees(const struct stack_export *to)
{
	return call_graph_open(
		&(struct call_graph_reader){ choose_function, write_callees, .arg = (void *)to });
}

const struct stack_format stack_format_functions = { open_functions, .is_stream = true };
const struct stack_format stack_format_callers = { open_callers, .is_stream = true,
						   .function = FUNCTION_NEEDED };
const struct stack_format stack_format_callees = { open_callees, .is_stream = true,
						   .function = FUNCTION_NEEDED };
