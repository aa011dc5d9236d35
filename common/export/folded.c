/* Folded stacks: the instructions that ran under each distinct stack. */
#include "base/number.h"
#include "export/stack_formats.h"
#include "export/stack_tree_internal.h"

/* Where a thread is in the tree. */
struct position {
	uint32_t root, node;
	uint64_t counted; /* how many of its instructions are in the tree */
};

struct folded {
	struct call_sink sink;
	struct stack_export to;
	struct stack_tree tree;
	struct position *positions; /* of each thread */
	uint32_t *scope_names;	    /* numbers in the tree plus 1, or 0 until needed */
	VEC(uint32_t) path;
};

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct folded *f = (struct folded *)s;

	f->positions = xcalloc(capture->threads, sizeof(*f->positions));
	f->scope_names = xcalloc(capture->scopes, sizeof(*f->scope_names));
}

static void end_capture(struct call_sink *s)
{
	free(((struct folded *)s)->positions);
	free(((struct folded *)s)->scope_names);
}

/* Counts what the thread has run since its stack last changed. */
static struct position *count_insns(struct folded *f, const struct call_thread *t)
{
	struct position *position = &f->positions[t->number];

	f->tree.nodes.at[position->node].count += t->insns - position->counted;
	position->counted = t->insns;
	return position;
}

static uint32_t name_of(struct folded *f, const struct call_scope *scope)
{
	uint32_t *name = &f->scope_names[scope->number];

	if (!*name)
		*name = stack_tree_name(&f->tree, scope->name, strlen(scope->name)) + 1;
	return *name - 1;
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct folded *f = (struct folded *)s;
	struct position *position = count_insns(f, t);

	(void)at;
	(void)via;
	position->node = stack_tree_child(&f->tree, position->node, name_of(f, scope));
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct folded *f = (struct folded *)s;
	struct position *position = count_insns(f, t);

	(void)until;
	position->node = f->tree.nodes.at[position->node].parent;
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
		root = stack_tree_child(&f->tree, 0, stack_tree_name(&f->tree, name.at, name.len));
	buf_free(&name);
	return root;
}

/* Carries the open frames over to the new root. */
static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	struct folded *f = (struct folded *)s;
	struct position *position = count_insns(f, t);

	for (uint32_t node = position->node; node != position->root;
	     node = f->tree.nodes.at[node].parent)
		VEC_PUSH(&f->path, f->tree.nodes.at[node].name);
	position->node = position->root = root_of(f, t);
	while (f->path.len)
		position->node =
			stack_tree_child(&f->tree, position->node, f->path.at[--f->path.len]);
}

/* The names of a partial result are safe already, and mostly known. */
static uint32_t merged_name(struct stack_tree *tree, const char *name, size_t len)
{
	uint32_t known = keyset_find(&tree->names, name, len);

	return known != KEYSET_NONE ? known : stack_tree_name(tree, name, len);
}

static int merge(struct call_sink *s, struct table *t, struct error *err)
{
	struct stack_tree *tree = &((struct folded *)s)->tree;
	struct field *stacks = table_field(t, "stack"), *counts = table_field(t, "insns");

	for (uint32_t row = 0; row < t->rows; row++) {
		struct value stack = field_get(t, stacks, row), count = field_get(t, counts, row);
		uint32_t node = 0;

		if (!value_is_text(stack) || !stack.len || count.kind != VALUE_UINT)
			return error_set(err, "a stack row lacks its stack or its insns");
		for (size_t at = 0, len; at < stack.len; at += len + 1) {
			const char *name = stack.s + at, *end = memchr(name, ';', stack.len - at);

			len = end ? (size_t)(end - name) : stack.len - at;
			node = stack_tree_child(tree, node, merged_name(tree, name, len));
		}
		tree->nodes.at[node].count += count.u;
	}
	return 0;
}

static void write_line(void *arg, const char *stack, size_t len, uint64_t count)
{
	struct text_output *o = arg;

	buf_add(&o->text, stack, len);
	buf_putc(&o->text, ' ');
	number_add_decimal(&o->text, count);
	buf_putc(&o->text, '\n');
	text_output_drain(o);
}

static void write_row(void *out, const char *stack, size_t len, uint64_t count)
{
	writer_row(out, "stack");
	writer_set(out, "stack", value_text(stack, len));
	writer_set(out, "insns", value_uint(count));
}

static void close_sink(struct call_sink *s)
{
	struct folded *f = (struct folded *)s;

	if (f->to.rows)
		stack_tree_each(&f->tree, write_row, f->to.rows);
	else
		stack_tree_each(&f->tree, write_line, f->to.text);
	stack_tree_free(&f->tree);
	VEC_FREE(&f->path);
	free(f);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct folded *f = xcalloc(1, sizeof(*f));

	f->sink = (struct call_sink){ begin_capture, enter,	  leave,     rename_thread,
				      NULL,	     end_capture, close_sink };
	f->to = *to;
	stack_tree_init(&f->tree);
	return &f->sink;
}

const struct stack_format stack_format_folded = { open_sink, .merge = merge };
