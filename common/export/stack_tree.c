/* The tree behind folded stacks. */
#include "export/stack_tree_internal.h"

#include "base/text.h"

enum { LISTED_CHILDREN = 6 };

void stack_tree_init(struct stack_tree *t)
{
	*t = (struct stack_tree){ 0 };
	VEC_PUSH(&t->nodes, (struct stack_tree_node){ 0 });
}

void stack_tree_free(struct stack_tree *t)
{
	VEC_FREE(&t->nodes);
	HASH_MAP_FREE(&t->crowded);
	keyset_free(&t->names);
}

uint32_t stack_tree_name(struct stack_tree *t, const char *name, size_t len)
{
	struct buf safe = { 0 };

	text_add_printable(&safe, name, len);
	if (!safe.len)
		buf_puts(&safe, "[unknown]");
	for (size_t i = 0; i < safe.len; i++)
		if (safe.at[i] == ';')
			safe.at[i] = ':';
	/* flamegraph.pl reads "name 12 34" as two counts of one stack. */
	size_t end = safe.len;

	while (end && strchr("0123456789.", safe.at[end - 1]))
		end--;
	if (end && safe.at[end - 1] == ' ')
		safe.at[end - 1] = '_';
	uint32_t number = keyset_add(&t->names, safe.at, safe.len, NULL);

	buf_free(&safe);
	return number;
}

/* Adds a child of `parent`: after the child `previous`, or first if that is 0. */
static uint32_t add_after(struct stack_tree *t, uint32_t parent, uint32_t previous, uint32_t name)
{
	uint32_t node = (uint32_t)t->nodes.len;

	if (node == UINT32_MAX)
		out_of_memory();
	VEC_PUSH(&t->nodes, ((struct stack_tree_node){ .name = name, .parent = parent }));
	uint32_t *link = previous ? &t->nodes.at[previous].sibling : &t->nodes.at[parent].child;

	t->nodes.at[node].sibling = *link;
	return *link = node;
}

static uint64_t hash_child(uint32_t parent, uint32_t name)
{
	return hash_u64((uint64_t)parent << 32 | name);
}

uint32_t stack_tree_child(struct stack_tree *t, uint32_t parent, uint32_t name)
{
	const struct stack_tree_node *nodes = t->nodes.at;
	uint32_t node = nodes[parent].child, previous = 0;

	for (int i = 0; i < LISTED_CHILDREN; i++) {
		if (!node)
			return add_after(t, parent, previous, name);
		if (nodes[node].name == name)
			return node;
		previous = node;
		node = nodes[node].sibling;
	}
	HASH_MAP_RESERVE(at, &t->crowded, 1024, 50, *at,
			 hash_child(nodes[*at].parent, nodes[*at].name));
	uint32_t *slot =
		HASH_MAP_FIND(at, &t->crowded, hash_child(parent, name),
			      !*at || (nodes[*at].parent == parent && nodes[*at].name == name));

	if (!*slot) {
		*slot = add_after(t, parent, previous, name);
		t->crowded.used++;
	}
	return *slot;
}

/* Walking in order */

struct pending {
	uint32_t rank, node;
	size_t prefix; /* bytes of the stack before its name */
};

static int by_name(const void *a, const void *b, void *names)
{
	return strcmp(keyset_key(names, *(const uint32_t *)a),
		      keyset_key(names, *(const uint32_t *)b));
}

static uint32_t *ranks_of(const struct keyset *names)
{
	size_t count = keyset_count(names);
	uint32_t *order = xcalloc(count, sizeof(*order)), *ranks = xcalloc(count, sizeof(*ranks));

	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_name, (void *)names);
	for (uint32_t i = 0; i < count; i++)
		ranks[order[i]] = i;
	free(order);
	return ranks;
}

static int by_falling_rank(const void *a, const void *b)
{
	return COMPARE(((const struct pending *)b)->rank, ((const struct pending *)a)->rank);
}

/* Most lists are so short that an insertion sort is much quicker than qsort. */
static void sort_pending(struct pending *list, size_t count)
{
	if (count > LISTED_CHILDREN) {
		qsort(list, count, sizeof(*list), by_falling_rank);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct pending item = list[i];
		size_t at = i;

		for (; at && list[at - 1].rank < item.rank; at--)
			list[at] = list[at - 1];
		list[at] = item;
	}
}

void stack_tree_each(const struct stack_tree *t,
		     void (*visit)(void *arg, const char *stack, size_t len, uint64_t count),
		     void *arg)
{
	const struct stack_tree_node *nodes = t->nodes.at;
	uint32_t *ranks = ranks_of(&t->names);
	VEC(struct pending) todo = { 0 };
	struct buf stack = { 0 };

	VEC_PUSH(&todo, (struct pending){ 0 });
	while (todo.len) {
		struct pending next = todo.at[--todo.len];
		const struct stack_tree_node *node = &nodes[next.node];
		size_t first = todo.len;

		stack.len = next.prefix;
		if (next.node) {
			const struct keyset_key *name = &t->names.keys.at[node->name];

			buf_add(&stack, name->bytes, name->len);
			if (node->count)
				visit(arg, stack.at, stack.len, node->count);
			buf_putc(&stack, ';');
		}
		for (uint32_t child = node->child; child; child = nodes[child].sibling)
			VEC_PUSH(&todo,
				 ((struct pending){ ranks[nodes[child].name], child, stack.len }));
		sort_pending(todo.at + first, todo.len - first);
	}
	buf_free(&stack);
	VEC_FREE(&todo);
	free(ranks);
}
