/* Folded stacks: the instructions that ran under each distinct stack. */
#include "analysis/calls/stack_tree.h"
#include "base/number.h"
#include "base/text.h"
#include "export/stack_formats.h"

enum { SHORT_LIST = 24 };

struct folded {
	struct stack_tree tree;
	struct stack_export to;
	struct keyset names;
};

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

static uint32_t name_scope(struct stack_tree *tree, const struct call_scope *scope)
{
	return name_number((struct folded *)tree, scope->name, strlen(scope->name));
}

static uint32_t name_thread(struct stack_tree *tree, const struct call_thread *t)
{
	struct folded *f = (struct folded *)tree;
	struct buf name = { 0 };
	uint32_t root = STACK_TREE_NO_NAME;

	if (f->to.root != STACK_ROOT_NONE && t->comm)
		buf_puts(&name, t->comm);
	if (f->to.root == STACK_ROOT_THREAD && t->tid > 0)
		buf_printf(&name, "%s%d", name.len ? "-" : "", t->tid);
	else if (f->to.root == STACK_ROOT_THREAD && t->cpu >= 0)
		buf_printf(&name, "%scpu%d", name.len ? "-" : "", t->cpu);
	if (name.len)
		root = name_number(f, name.at, name.len);
	buf_free(&name);
	return root;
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

			node = stack_tree_child(&f->tree, node,
						known != KEYSET_NONE ? known
								     : name_number(f, name, len));
		}
		f->tree.nodes.at[node].count += count.u;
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
	if (count > SHORT_LIST) {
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

static inline void write_stack(const struct stack_export *to, const char *stack, size_t len,
			       uint64_t count)
{
	if (to->rows) {
		writer_row(to->rows, "stack");
		writer_set(to->rows, "stack", value_text(stack, len));
		writer_set(to->rows, "insns", value_uint(count));
		return;
	}
	struct buf *text = &to->text->text;
	char *line = buf_room(text, len + 2 + NUMBER_ROOM), *end;

	memcpy(line, stack, len);
	line[len] = ' ';
	end = number_put_decimal(line + len + 1, count);
	*end++ = '\n';
	text->len += (size_t)(end - line);
	text_output_drain(to->text);
}

static void write_tree(const struct folded *f)
{
	const struct stack_node *nodes = f->tree.nodes.at;
	uint32_t *ranks = ranks_of(&f->names);
	VEC(struct pending) todo = { 0 };
	struct buf stack = { 0 };

	for (struct pending next = { 0 };;) {
		const struct stack_node *node = &nodes[next.node];
		size_t first = todo.len;

		if (next.node) {
			const struct keyset_key *name = &f->names.keys.at[node->name];

			stack.len = next.prefix;
			memcpy(buf_room(&stack, name->len + 1), name->bytes, name->len);
			next.prefix += name->len;
			if (node->count)
				write_stack(&f->to, stack.at, next.prefix, node->count);
			stack.at[next.prefix++] = ';';
		}
		if (node->child && !nodes[node->child].sibling) {
			next.node = node->child;
			continue;
		}
		for (uint32_t child = node->child; child; child = nodes[child].sibling) {
			__builtin_prefetch(&nodes[nodes[child].child]);
			VEC_PUSH(&todo, ((struct pending){ ranks[nodes[child].name], child,
							   next.prefix }));
		}
		if (!todo.len)
			break;
		sort_pending(todo.at + first, todo.len - first);
		next = todo.at[--todo.len];
	}
	buf_free(&stack);
	VEC_FREE(&todo);
	free(ranks);
}

static void close_sink(struct call_sink *s)
{
	struct folded *f = (struct folded *)s;

	write_tree(f);
	stack_tree_free(&f->tree);
	keyset_free(&f->names);
	free(f);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct folded *f = xcalloc(1, sizeof(*f));

	f->tree.name_scope = name_scope;
	f->tree.name_thread = name_thread;
	stack_tree_init(&f->tree);
	f->tree.sink.close = close_sink;
	f->to = *to;
	return &f->tree.sink;
}

const struct stack_format stack_format_folded = { open_sink, .merge = merge };
