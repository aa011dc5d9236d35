#include "analysis/calls/stack_tree.h"

/* A node's first children are found in its list, and the rest in `crowded`. */
enum { LISTED_CHILDREN = 6 };

/* Where a thread is in the tree. */
struct stack_position {
	uint32_t root, node;
	uint64_t counted; /* how much of its weight is in the tree */
};

/* Adds a child of `parent`: after the child `previous`, or first if that is 0. */
static uint32_t add_after(struct stack_tree *tree, uint32_t parent, uint32_t previous,
			  uint32_t name)
{
	uint32_t node = (uint32_t)tree->nodes.len;

	if (node == UINT32_MAX)
		out_of_memory();
	if (UNLIKELY(node == tree->nodes.cap)) {
		VEC_RESERVE(&tree->nodes, 2 * tree->nodes.cap);
		prefer_huge_pages(tree->nodes.at, tree->nodes.cap * sizeof(*tree->nodes.at));
	}
	VEC_PUSH(&tree->nodes, ((struct stack_node){ .name = name, .parent = parent }));
	uint32_t *link =
		previous ? &tree->nodes.at[previous].sibling : &tree->nodes.at[parent].child;

	tree->nodes.at[node].sibling = *link;
	return *link = node;
}

static uint64_t hash_child(uint32_t parent, uint32_t name)
{
	return hash_u64((uint64_t)parent << 32 | name);
}

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t name)
{
	const struct stack_node *nodes = tree->nodes.at;
	uint32_t node = nodes[parent].child, previous = 0;

	for (int i = 0; i < LISTED_CHILDREN; i++) {
		if (!node)
			return add_after(tree, parent, previous, name);
		if (nodes[node].name == name)
			return node;
		previous = node;
		node = nodes[node].sibling;
	}
	HASH_MAP_RESERVE(at, &tree->crowded, 1024, 50, *at,
			 hash_child(nodes[*at].parent, nodes[*at].name));
	uint32_t *slot =
		HASH_MAP_FIND(at, &tree->crowded, hash_child(parent, name),
			      !*at || (nodes[*at].parent == parent && nodes[*at].name == name));

	if (!*slot) {
		*slot = add_after(tree, parent, previous, name);
		tree->crowded.used++;
	}
	return *slot;
}

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct stack_tree *tree = (struct stack_tree *)s;

	tree->scopes = capture->scope_list;
	tree->positions = arena_zero(capture->memory, capture->threads * sizeof(*tree->positions));
	tree->scope_names =
		arena_zero(capture->memory, capture->scopes * sizeof(*tree->scope_names));
}

/* Counts what the thread has run since its stack last changed. */
static struct stack_position *count_insns(struct stack_tree *tree, const struct call_thread *t)
{
	struct stack_position *position = &tree->positions[t->number];

	tree->nodes.at[position->node].count += t->weight - position->counted;
	position->counted = t->weight;
	return position;
}

static inline uint32_t name_of(struct stack_tree *tree, uint32_t scope)
{
	uint32_t *name = &tree->scope_names[scope];

	if (UNLIKELY(!*name))
		*name = tree->name_scope(tree, tree->scopes[scope]) + 1;
	return *name - 1;
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct stack_tree *tree = (struct stack_tree *)s;
	struct stack_position *position = count_insns(tree, t);

	(void)at;
	(void)via;
	position->node = stack_tree_child(tree, position->node, name_of(tree, scope->number));
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct stack_tree *tree = (struct stack_tree *)s;
	struct stack_position *position = count_insns(tree, t);

	(void)until;
	position->node = tree->nodes.at[position->node].parent;
}

/* A frame that is entered in a nest. */
struct visit {
	uint32_t scope, depth;
	uint64_t insns;
};

/* Returns how many frames there are, the caller's first. The host cannot predict the steps. */
static size_t list_visits(const struct call_nested_run *runs, size_t count, struct visit *visits)
{
	uint32_t open[CALL_NEST_RUNS_MAX + 1], depth = 1;
	size_t listed = 1;

	open[depth] = 0;
	visits[0].insns = 0;
	for (const struct call_nested_run *run = runs; run < runs + count; run++) {
		uint32_t enters = run->step >= 0;

		depth += (uint32_t)run->step;
		visits[listed] = (struct visit){ run->scope, depth - 1, 0 };
		open[depth & -enters] = (uint32_t)listed;
		listed += enters;
		visits[open[depth]].insns += run->insns;
	}
	return listed;
}

__attribute__((flatten)) static void nest(struct call_sink *s, const struct call_thread *t,
					  const struct call_nested_run *runs, size_t count)
{
	struct stack_tree *tree = (struct stack_tree *)s;
	struct stack_position *position = count_insns(tree, t);
	struct visit visits[CALL_NEST_RUNS_MAX + 1];
	uint32_t nodes[CALL_NEST_RUNS_MAX];
	size_t listed = list_visits(runs, count, visits);
	uint64_t insns = visits->insns;

	nodes[0] = position->node;
	tree->nodes.at[position->node].count += insns;
	for (const struct visit *v = visits + 1; v < visits + listed; v++) {
		uint32_t node =
			stack_tree_child(tree, nodes[v->depth - 1], name_of(tree, v->scope));

		nodes[v->depth] = node;
		tree->nodes.at[node].count += v->insns;
		insns += v->insns;
	}
	position->counted += insns;
}

/* Carries the open frames over to the new root. */
static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	struct stack_tree *tree = (struct stack_tree *)s;
	struct stack_position *position = count_insns(tree, t);

	for (uint32_t node = position->node; node != position->root;
	     node = tree->nodes.at[node].parent)
		VEC_PUSH(&tree->path, tree->nodes.at[node].name);
	uint32_t name = tree->name_thread(tree, t);

	position->root = name == STACK_TREE_NO_NAME ? 0 : stack_tree_child(tree, 0, name);
	position->node = position->root;
	while (tree->path.len)
		position->node =
			stack_tree_child(tree, position->node, tree->path.at[--tree->path.len]);
}

void stack_tree_init(struct stack_tree *tree)
{
	tree->sink = (struct call_sink){ begin_capture, enter, leave, .rename = rename_thread,
					 .nest = nest };
	VEC_PUSH(&tree->nodes, (struct stack_node){ 0 });
}

void stack_tree_free(struct stack_tree *tree)
{
	VEC_FREE(&tree->nodes);
	HASH_MAP_FREE(&tree->crowded);
	VEC_FREE(&tree->path);
}
