/*
 * A page has room for only the widest frames. So each tree grows from its root, always by the
 * widest frame that is not yet in it, and every frame that is drawn has its true numbers.
 */
#include "analysis/calls/stack_tree.h"
#include "base/heap.h"
#include "export/report/parts_internal.h"

enum { FRAMES_MAX = 30000, PREFETCH_STACKS = 16 };

struct frame {
	uint32_t function, parent; /* the root is frame 0 */
	uint64_t self, total;
	/* From the roots: its node. From the leaves: its stacks, as a part of `stacks`. */
	uint32_t first, count;
};

/* A stack, which is read from its leaf. `node` is the next frame out, or 0 at its end. */
struct stack {
	uint32_t node, name;
	uint64_t weight;
};

struct flame {
	struct stack_tree tree;
	struct page_data *data;
	bool is_inverted;
	uint64_t *totals; /* of each node, with its descendants */
	VEC(struct stack) stacks;
	VEC(struct frame) chosen, waiting; /* the latter is a heap */
};

static uint32_t name_scope(struct stack_tree *tree, const struct call_scope *scope)
{
	return data_function(((struct flame *)tree)->data, scope->name, scope->dso);
}

static uint32_t name_thread(struct stack_tree *tree, const struct call_thread *t)
{
	return t->comm && *t->comm ? data_function(((struct flame *)tree)->data, t->comm, NULL)
				   : STACK_TREE_NO_NAME;
}

static inline bool is_wider(const struct frame *a, const struct frame *b)
{
	return a->total != b->total ? a->total > b->total : a->first < b->first;
}

static void offer_callees(struct flame *f, uint32_t parent)
{
	const struct stack_node *nodes = f->tree.nodes.at;

	for (uint32_t n = nodes[f->chosen.at[parent].first].child; n; n = nodes[n].sibling)
		if (f->totals[n])
			HEAP_PUSH(&f->waiting, is_wider,
				  ((struct frame){ nodes[n].name, parent, nodes[n].count,
						   f->totals[n], .first = n }));
}

/*
 * Takes the next frame off each of the parent's stacks, and groups the stacks by its name. They
 * move straight to their groups, in linear time. `sizes` has a zero for each name, as it will
 * again.
 */
static void offer_callers(struct flame *f, uint32_t parent, uint32_t *sizes, struct stack *spare)
{
	struct frame *frame = &f->chosen.at[parent];
	struct stack *stacks = f->stacks.at + frame->first;
	VEC(uint32_t) names = { 0 };
	uint32_t count = 0, end = 0;

	for (const struct stack *s = stacks; s < stacks + frame->count; s++) {
		const struct stack_node *node = &f->tree.nodes.at[s->node];

		if (stacks + frame->count - s > PREFETCH_STACKS)
			__builtin_prefetch(&f->tree.nodes.at[s[PREFETCH_STACKS].node]);
		if (!s->node) {
			frame->self += s->weight;
			continue;
		}
		spare[count++] = (struct stack){ node->parent, node->name, s->weight };
		if (!sizes[node->name]++)
			VEC_PUSH(&names, node->name);
	}
	VEC_EACH(name, &names) {
		end += sizes[*name];
		sizes[*name] = end - sizes[*name];
	}
	for (uint32_t i = 0; i < count; i++)
		stacks[sizes[spare[i].name]++] = spare[i];
	end = 0;
	VEC_EACH(name, &names) {
		struct frame caller = { *name, parent, .first = frame->first + end,
					.count = sizes[*name] - end };

		for (; end < sizes[*name]; end++)
			caller.total += stacks[end].weight;
		sizes[*name] = 0;
		HEAP_PUSH(&f->waiting, is_wider, caller);
	}
	VEC_FREE(&names);
}

static void choose_frames(struct flame *f)
{
	uint32_t *sizes = xcalloc(keyset_count(&f->data->functions), sizeof(*sizes));
	struct stack *spare = xreallocarray(NULL, f->stacks.len + 1, sizeof(*spare));

	f->chosen.len = f->waiting.len = 0;
	VEC_PUSH(&f->waiting,
		 ((struct frame){ .total = f->totals[0], .count = (uint32_t)f->stacks.len }));
	while (f->waiting.len && f->chosen.len < FRAMES_MAX) {
		VEC_PUSH(&f->chosen, *f->waiting.at);
		HEAP_POP(&f->waiting, is_wider);
		if (f->is_inverted)
			offer_callers(f, (uint32_t)f->chosen.len - 1, sizes, spare);
		else
			offer_callees(f, (uint32_t)f->chosen.len - 1);
	}
	free(spare);
	free(sizes);
}

/* Each frame but the root is its parent's place, its function, its own weight and its total. */
static void write_frames(void *arg, size_t limit)
{
	struct flame *f = arg;
	struct page_data *d = f->data;
	uint64_t left_out = limit + 1 < f->chosen.len ? f->chosen.at[limit + 1].total
			    : f->waiting.len	      ? f->waiting.at->total
						      : 0;

	data_open(d, f->is_inverted ? "inverted" : "flame", '{');
	data_number(d, "total", f->totals[0]);
	data_number(d, "widestLeftOut", left_out);
	data_open(d, "frames", '[');
	for (const struct frame *frame = f->chosen.at + 1; frame <= f->chosen.at + limit; frame++) {
		data_number(d, NULL, frame->parent);
		data_name(d, NULL, frame->function);
		data_number(d, NULL, frame->self);
		data_number(d, NULL, frame->total);
	}
	data_close(d, ']');
	data_close(d, '}');
}

void flame_write(struct flame *f, size_t room)
{
	const struct stack_node *nodes = f->tree.nodes.at;

	f->totals = xcalloc(f->tree.nodes.len, sizeof(*f->totals));
	for (size_t n = f->tree.nodes.len - 1; n; n--) {
		f->totals[n] += nodes[n].count;
		f->totals[nodes[n].parent] += f->totals[n];
	}
	if (!f->totals[0])
		return;
	choose_frames(f);
	data_fit(f->data, room / 2, f->chosen.len - 1, write_frames, f);

	f->is_inverted = true;
	for (uint32_t n = 1; n < f->tree.nodes.len; n++)
		if (nodes[n].count)
			VEC_PUSH(&f->stacks, ((struct stack){ n, .weight = nodes[n].count }));
	choose_frames(f);
	data_fit(f->data, room / 2, f->chosen.len - 1, write_frames, f);
}

struct flame *flame_new(struct page_data *d)
{
	struct flame *f = xmalloc(sizeof(*f));

	*f = (struct flame){ { .name_scope = name_scope, .name_thread = name_thread }, .data = d };
	stack_tree_init(&f->tree);
	return f;
}

struct call_sink *flame_sink(struct flame *f)
{
	return &f->tree.sink;
}

void flame_free(struct flame *f)
{
	stack_tree_free(&f->tree);
	free(f->totals);
	VEC_FREE(&f->stacks);
	VEC_FREE(&f->chosen);
	VEC_FREE(&f->waiting);
	free(f);
}
