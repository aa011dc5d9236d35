#include "analysis/calls/graph.h"
#include "base/heap.h"
#include "export/report/parts_internal.h"

enum { FUNCTIONS_MAX = 20000, NEIGHBOURS_MIN = 3, NEIGHBOURS_MAX = 50 };

struct function_row {
	uint32_t function, name; /* the latter is the function without its dso */
	struct call_cost cost;
};

struct neighbour {
	uint32_t function;
	uint64_t calls, total;
};

/* The callers, or the callees, of all the functions that have one name. */
struct neighbours {
	VEC(struct neighbour) list;
	/* Set once `list` is cut to its costliest. */
	size_t count;
	uint64_t total;
};

struct functions {
	struct page_data *data;
	struct call_sink *sink;
	enum call_weight weight;
	struct keyset row_keys;
	VEC(struct function_row) rows;
	VEC(struct neighbours) neighbours; /* for each name, its callers and then its callees */
	uint32_t *places;		   /* for each function, a zero */
};

/* Like the recipes, this takes all functions of one name for one. */
static void choose_subjects(void *arg, const struct call_capture *capture, uint32_t *subjects)
{
	struct keyset names = { 0 };

	(void)arg;
	for (size_t i = 0; i < capture->scopes; i++) {
		const char *name = capture->scope_list[i]->name;

		subjects[i] = keyset_add(&names, name, strlen(name), NULL);
	}
	keyset_free(&names);
}

static void add_row(struct functions *f, const struct function_row *row)
{
	uint32_t number = keyset_add(&f->row_keys, &row->function, sizeof(row->function), NULL);

	if (number == f->rows.len)
		VEC_PUSH(&f->rows, ((struct function_row){ row->function, .name = row->name }));
	struct call_cost *cost = &f->rows.at[number].cost;

	cost->calls += row->cost.calls;
	cost->self += row->cost.self;
	cost->total += row->cost.total;
	cost->with_tail_calls += row->cost.with_tail_calls;
}

static struct neighbours *neighbours_of(struct functions *f, uint32_t name, bool are_callees)
{
	while (f->neighbours.len < 2 * ((size_t)name + 1))
		VEC_PUSH(&f->neighbours, (struct neighbours){ 0 });
	return &f->neighbours.at[2 * (size_t)name + are_callees];
}

static void add_neighbour(struct neighbours *to, uint32_t function, uint64_t calls, uint64_t total)
{
	if (calls || total)
		VEC_PUSH(&to->list, ((struct neighbour){ function, calls, total }));
}

static void take_graph(void *arg, const struct call_graph *graph)
{
	struct functions *f = arg;
	uint32_t unknown = data_function(f->data, "[unknown]", NULL);
	uint32_t self = data_function(f->data, "[self]", NULL);
	struct function_row *rows =
		ARENA_ARRAY(graph->capture.memory, struct function_row, graph->capture.scopes);

	f->weight = graph->capture.weight;
	for (size_t i = 0; i < graph->capture.scopes; i++) {
		const struct call_scope *scope = graph->capture.scope_list[i];
		const struct call_cost *cost = &graph->costs[i];

		rows[i] = (struct function_row){ data_function(f->data, scope->name, scope->dso),
						 data_function(f->data, scope->name, NULL), *cost };
		if (cost->calls || cost->self || cost->with_tail_calls)
			add_row(f, &rows[i]);
		add_neighbour(neighbours_of(f, rows[i].name, true), self, 0, cost->self);
	}
	for (size_t i = 0; i < graph->edge_count; i++) {
		const struct call_edge *edge = &graph->edges[i];
		const struct function_row *callee = &rows[edge->callee->number];
		const struct function_row *caller =
			edge->caller ? &rows[edge->caller->number] : NULL;

		add_neighbour(neighbours_of(f, callee->name, false),
			      caller ? caller->function : unknown, edge->calls, edge->of_callee);
		if (caller)
			add_neighbour(neighbours_of(f, caller->name, true), callee->function,
				      edge->calls, edge->of_caller);
	}
}

static int by_cost(const void *left, const void *right)
{
	const struct function_row *a = left, *b = right;
	int order = COMPARE(b->cost.with_tail_calls, a->cost.with_tail_calls);

	return order ? order : COMPARE(a->function, b->function);
}

static inline bool is_costlier(const struct neighbour *a, const struct neighbour *b)
{
	if (a->total != b->total)
		return a->total > b->total;
	return a->calls != b->calls ? a->calls > b->calls : a->function < b->function;
}

/* A function may be in the list once for each capture, and for each function of the name. */
static void keep_costliest(struct functions *f, struct neighbours *n)
{
	VEC(struct neighbour) rest = { 0 };

	VEC_EACH(each, &n->list) {
		uint32_t *place = &f->places[each->function];

		n->total += each->total;
		if (!*place) {
			*place = (uint32_t)++n->count;
			n->list.at[*place - 1] = *each;
			continue;
		}
		n->list.at[*place - 1].calls += each->calls;
		n->list.at[*place - 1].total += each->total;
	}
	for (size_t i = 0; i < n->count; i++) {
		f->places[n->list.at[i].function] = 0;
		HEAP_PUSH(&rest, is_costlier, n->list.at[i]);
	}
	for (n->list.len = 0; rest.len && n->list.len < NEIGHBOURS_MAX; n->list.len++) {
		n->list.at[n->list.len] = *rest.at;
		HEAP_POP(&rest, is_costlier);
	}
	VEC_FREE(&rest);
}

/* How many there are, their total, and then the function, calls and total of the first ones. */
static void write_neighbours(struct functions *f, struct neighbours *n, size_t most)
{
	struct page_data *d = f->data;

	if (!n->count)
		keep_costliest(f, n);
	data_open(d, NULL, '[');
	data_number(d, NULL, n->count);
	data_number(d, NULL, n->total);
	for (size_t i = 0; i < MIN(n->list.len, most); i++) {
		data_name(d, NULL, n->list.at[i].function);
		data_number(d, NULL, n->list.at[i].calls);
		data_number(d, NULL, n->list.at[i].total);
	}
	data_close(d, ']');
}

/* As the limit falls, the cheaper functions lose neighbours, and only at last their own rows. */
static void write_functions(void *arg, size_t limit)
{
	struct functions *f = arg;
	struct page_data *d = f->data;
	uint64_t total = 0;

	VEC_EACH(row, &f->rows)
		total += row->cost.self;
	data_open(d, "functions", '{');
	data_text(d, "weight", call_weight_names[f->weight]);
	data_number(d, "total", total);
	data_number(d, "count", f->rows.len);
	data_open(d, "rows", '[');
	for (size_t rank = 0; rank < MIN(MIN(f->rows.len, FUNCTIONS_MAX), limit / NEIGHBOURS_MIN);
	     rank++) {
		const struct function_row *row = &f->rows.at[rank];

		data_open(d, NULL, '[');
		data_name(d, NULL, row->function);
		data_number(d, NULL, row->cost.self);
		data_number(d, NULL, row->cost.total);
		data_number(d, NULL, row->cost.with_tail_calls);
		data_number(d, NULL, row->cost.calls);
		write_neighbours(f, neighbours_of(f, row->name, false), limit / (rank + 1));
		write_neighbours(f, neighbours_of(f, row->name, true), limit / (rank + 1));
		data_close(d, ']');
	}
	data_close(d, ']');
	data_close(d, '}');
}

void functions_write(struct functions *f, size_t room)
{
	VEC_SORT(&f->rows, by_cost);
	f->places = xcalloc(keyset_count(&f->data->functions), sizeof(*f->places));
	if (f->rows.len)
		data_fit(f->data, room, MIN(f->rows.len, FUNCTIONS_MAX) * NEIGHBOURS_MAX,
			 write_functions, f);
}

struct functions *functions_new(struct page_data *d)
{
	struct functions *f = xcalloc(1, sizeof(*f));

	f->data = d;
	f->sink = call_graph_open(
		&(struct call_graph_reader){ choose_subjects, take_graph, .arg = f });
	return f;
}

struct call_sink *functions_sink(struct functions *f)
{
	return f->sink;
}

void functions_free(struct functions *f)
{
	f->sink->close(f->sink);
	keyset_free(&f->row_keys);
	free(f->places);
	VEC_EACH(n, &f->neighbours)
		VEC_FREE(&n->list);
	VEC_FREE(&f->rows);
	VEC_FREE(&f->neighbours);
	free(f);
}
