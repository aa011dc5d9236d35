/* Folded stacks: the instructions that ran under each distinct stack, kept as a tree of names. */
#include "base/number.h"
#include "base/text.h"
#include "export/stack_formats.h"

enum { LISTED_CHILDREN = 6 };

/* Node 0 is the root, so 0 also stands for no child and no sibling. */
struct node {
	uint32_t name, parent, child, sibling;
	uint64_t count;
};

/* Where a thread is in the tree. */
struct position {
	uint32_t root, node;
	uint64_t counted; /* how much of its weight is in the tree */
};

struct folded {
	struct call_sink sink;
	struct stack_export to;
	VEC(struct node) nodes;
	struct keyset names;
	/* A node's first LISTED_CHILDREN are found in its list. This finds the rest. */
	HASH_MAP(uint32_t) crowded;
	VEC(uint32_t) path;

	/* In the current capture's memory. */
	struct position *positions; /* of each thread */
	uint32_t *scope_names;	    /* numbers in `names` plus 1, or 0 until needed */
};

/* The tree */

/* The number of a name, once all that could break a folded line is replaced in it. */
static uint32_t name_number(struct folded *f, const char *name, size_t len)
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
	uint32_t number = keyset_add(&f->names, safe.at, safe.len, NULL);

	buf_free(&safe);
	return number;
}

/* Adds a child of `parent`: after the child `previous`, or first if that is 0. */
static uint32_t add_after(struct folded *f, uint32_t parent, uint32_t previous, uint32_t name)
{
	uint32_t node = (uint32_t)f->nodes.len;

	if (node == UINT32_MAX)
		out_of_memory();
	VEC_PUSH(&f->nodes, ((struct node){ .name = name, .parent = parent }));
	uint32_t *link = previous ? &f->nodes.at[previous].sibling : &f->nodes.at[parent].child;

	f->nodes.at[node].sibling = *link;
	return *link = node;
}

static uint64_t hash_child(uint32_t parent, uint32_t name)
{
	return hash_u64((uint64_t)parent << 32 | name);
}

/* Adds the child if it is new. */
static uint32_t child_of(struct folded *f, uint32_t parent, uint32_t name)
{
	const struct node *nodes = f->nodes.at;
	uint32_t node = nodes[parent].child, previous = 0;

	for (int i = 0; i < LISTED_CHILDREN; i++) {
		if (!node)
			return add_after(f, parent, previous, name);
		if (nodes[node].name == name)
			return node;
		previous = node;
		node = nodes[node].sibling;
	}
	HASH_MAP_RESERVE(at, &f->crowded, 1024, 50, *at,
			 hash_child(nodes[*at].parent, nodes[*at].name));
	uint32_t *slot =
		HASH_MAP_FIND(at, &f->crowded, hash_child(parent, name),
			      !*at || (nodes[*at].parent == parent && nodes[*at].name == name));

	if (!*slot) {
		*slot = add_after(f, parent, previous, name);
		f->crowded.used++;
	}
	return *slot;
}

/* Filling it */

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct folded *f = (struct folded *)s;

	f->positions = arena_zero(capture->memory, capture->threads * sizeof(*f->positions));
	f->scope_names = arena_zero(capture->memory, capture->scopes * sizeof(*f->scope_names));
}

/* Counts what the thread has run since its stack last changed. */
static struct position *count_insns(struct folded *f, const struct call_thread *t)
{
	struct position *position = &f->positions[t->number];

	f->nodes.at[position->node].count += t->weight - position->counted;
	position->counted = t->weight;
	return position;
}

static uint32_t name_of(struct folded *f, const struct call_scope *scope)
{
	uint32_t *name = &f->scope_names[scope->number];

	if (!*name)
		*name = name_number(f, scope->name, strlen(scope->name)) + 1;
	return *name - 1;
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct folded *f = (struct folded *)s;
	struct position *position = count_insns(f, t);

	(void)at;
	(void)via;
	position->node = child_of(f, position->node, name_of(f, scope));
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct folded *f = (struct folded *)s;
	struct position *position = count_insns(f, t);

	(void)until;
	position->node = f->nodes.at[position->node].parent;
}

static uint32_t root_of(struct folded *f, const struct call_thread *t)
{
	struct buf name = { 0 };
	uint32_t root = 0;

	if (f->to.root != STACK_ROOT_NONE && t->comm)
		buf_puts(&name, t->comm);
	if (f->to.root == STACK_ROOT_THREAD && t->tid > 0)
		buf_printf(&name, "%s%d", name.len ? "-" : "", t->tid);
	else if (f->to.root == STACK_ROOT_THREAD && t->cpu >= 0)
		buf_printf(&name, "%scpu%d", name.len ? "-" : "", t->cpu);
	if (name.len)
		root = child_of(f, 0, name_number(f, name.at, name.len));
	buf_free(&name);
	return root;
}

/* Carries the open frames over to the new root. */
static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	struct folded *f = (struct folded *)s;
	struct position *position = count_insns(f, t);

	for (uint32_t node = position->node; node != position->root;
	     node = f->nodes.at[node].parent)
		VEC_PUSH(&f->path, f->nodes.at[node].name);
	position->node = position->root = root_of(f, t);
	while (f->path.len)
		position->node = child_of(f, position->node, f->path.at[--f->path.len]);
}

static int merge(struct call_sink *s, struct table *t, struct error *err)
{
	struct folded *f = (struct folded *)s;
	struct field *stacks = table_field(t, "stack"), *counts = table_field(t, "insns");

	for (uint32_t row = 0; row < t->rows; row++) {
		struct value stack = field_get(t, stacks, row), count = field_get(t, counts, row);
		uint32_t node = 0;

		if (!value_is_text(stack) || !stack.len || count.kind != VALUE_UINT)
			return error_set(err, "a stack row lacks its stack or its insns");
		for (size_t at = 0, len; at < stack.len; at += len + 1) {
			const char *name = stack.s + at, *end = memchr(name, ';', stack.len - at);

			len = end ? (size_t)(end - name) : stack.len - at;
			/* These names are safe already, and mostly known. */
			uint32_t known = keyset_find(&f->names, name, len);

			node = child_of(f, node,
					known != KEYSET_NONE ? known : name_number(f, name, len));
		}
		f->nodes.at[node].count += count.u;
	}
	return 0;
}

/* Writing it, in the order of names */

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

static void write_stack(const struct stack_export *to, const struct buf *stack, uint64_t count)
{
	if (to->rows) {
		writer_row(to->rows, "stack");
		writer_set(to->rows, "stack", value_text(stack->at, stack->len));
		writer_set(to->rows, "insns", value_uint(count));
		return;
	}
	buf_add(&to->text->text, stack->at, stack->len);
	buf_putc(&to->text->text, ' ');
	number_add_decimal(&to->text->text, count);
	buf_putc(&to->text->text, '\n');
	text_output_drain(to->text);
}

static void write_tree(const struct folded *f)
{
	const struct node *nodes = f->nodes.at;
	uint32_t *ranks = ranks_of(&f->names);
	VEC(struct pending) todo = { 0 };
	struct buf stack = { 0 };

	buf_room(&stack, 1);
	VEC_PUSH(&todo, (struct pending){ 0 });
	while (todo.len) {
		struct pending next = todo.at[--todo.len];
		const struct node *node = &nodes[next.node];
		size_t first = todo.len;

		stack.len = next.prefix;
		if (next.node) {
			const struct keyset_key *name = &f->names.keys.at[node->name];

			buf_add(&stack, name->bytes, name->len);
			if (node->count)
				write_stack(&f->to, &stack, node->count);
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

static void close_sink(struct call_sink *s)
{
	struct folded *f = (struct folded *)s;

	write_tree(f);
	VEC_FREE(&f->nodes);
	HASH_MAP_FREE(&f->crowded);
	keyset_free(&f->names);
	VEC_FREE(&f->path);
	free(f);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct folded *f = xcalloc(1, sizeof(*f));

	f->sink = (struct call_sink){ begin_capture, enter, leave, rename_thread,
				      .close = close_sink };
	f->to = *to;
	VEC_PUSH(&f->nodes, (struct node){ 0 });
	return &f->sink;
}

const struct stack_format stack_format_folded = { open_sink, .merge = merge };
