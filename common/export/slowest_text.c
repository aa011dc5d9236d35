/* Shows each of the longest calls as a tree of where its time went, beside the median call. */
#include "base/number.h"
#include "export/slowest_internal.h"

enum { TREE_LINES = 16, LEAST_PERCENT = 2, CALLERS_SHOWN = 6 };

#define NO_NODE UINT32_MAX

struct page {
	const struct slowest_calls *found;
	const struct terminal *terminal;
	struct buf *out;
	int width; /* of a duration */

	const struct chosen_call *call;
	bool *is_shown;	  /* by node */
	uint32_t *twin;	  /* the node of the median call with the same stack, or NO_NODE */
	uint32_t culprit; /* the node that explains most of the difference, or NO_NODE */
};

static void find_twins(struct page *p)
{
	const struct call_node *usual = p->found->median.tree.at;

	p->twin[0] = p->found->whole_calls ? 0 : NO_NODE;
	for (size_t i = 1; i < p->call->tree.len; i++) {
		const struct call_node *node = &p->call->tree.at[i];
		uint32_t twin =
			p->twin[node->parent] == NO_NODE ? 0 : usual[p->twin[node->parent]].child;

		while (twin && usual[twin].scope != node->scope)
			twin = usual[twin].sibling;
		p->twin[i] = twin ? twin : NO_NODE;
	}
}

static uint64_t excess_of(const struct page *p, uint32_t node)
{
	uint64_t usual =
		p->twin[node] == NO_NODE ? 0 : p->found->median.tree.at[p->twin[node]].duration;

	return p->call->tree.at[node].duration - MIN(usual, p->call->tree.at[node].duration);
}

/* Goes down while one callee has most of the difference, and stops at one that is new. */
static uint32_t find_culprit(const struct page *p)
{
	const struct call_node *tree = p->call->tree.at;
	uint32_t node = 0;

	if (p->twin[0] == NO_NODE || !excess_of(p, 0))
		return NO_NODE;
	while (p->twin[node] != NO_NODE) {
		uint32_t child = tree[node].child;

		while (child && excess_of(p, child) <= excess_of(p, 0) / 2)
			child = tree[child].sibling;
		if (!child)
			break;
		node = child;
	}
	return node ? node : NO_NODE;
}

/* The way to the culprit, and then the longest nodes whose callers are shown. */
static void choose_lines(struct page *p)
{
	const struct call_node *tree = p->call->tree.at;

	for (uint32_t node = p->culprit; node && node != NO_NODE; node = tree[node].parent)
		p->is_shown[node] = true;
	p->is_shown[0] = true;
	for (int lines = 1; lines < TREE_LINES; lines++) {
		uint32_t best = 0;

		for (uint32_t i = 1; i < p->call->tree.len; i++)
			if (!p->is_shown[i] && p->is_shown[tree[i].parent] &&
			    (!best || tree[i].duration > tree[best].duration))
				best = i;
		if (!best || tree[best].duration <= tree->duration / 100 * LEAST_PERCENT)
			break;
		p->is_shown[best] = true;
	}
}

static void add_cost(const struct page *p, const struct call_node *node)
{
	if (!node) {
		buf_printf(p->out, "%*s %6s", p->width, "-", "-");
		return;
	}
	words_add_duration(p->out, node->duration, p->found->capture.clock, p->width);
	buf_printf(p->out, " %6" PRIu64, node->calls);
}

static void add_tree(struct page *p, uint32_t node, int depth)
{
	const struct call_node *tree = p->call->tree.at;
	size_t start = p->out->len;

	p->is_shown[node] = false;
	add_cost(p, &tree[node]);
	add_cost(p, p->twin[node] == NO_NODE ? NULL : &p->found->median.tree.at[p->twin[node]]);
	size_t indent = p->out->len - start + 4;

	buf_printf(p->out, "%*s", 2 + 2 * depth, "");
	terminal_paint(p->terminal, p->out, start,
		       node == p->culprit ? COLOUR_NOTABLE : COLOUR_NONE);
	words_add_function(p->terminal, p->out, tree[node].scope->name);
	if (node == p->culprit) {
		size_t arrow = p->out->len;

		buf_printf(p->out, "  <- %.0f%%",
			   MIN(100.0 * (double)excess_of(p, node) / (double)excess_of(p, 0), 100));
		size_t words = p->out->len;

		buf_puts(p->out, " of the difference");
		fit_mark(p->terminal, p->out, words, FIT_SPARE, COLOUR_NONE);
		terminal_paint(p->terminal, p->out, arrow, COLOUR_NOTABLE);
	}
	fit_end_line(p->terminal, p->out, start, indent);
	for (;;) {
		uint32_t best = 0;

		for (uint32_t child = tree[node].child; child; child = tree[child].sibling)
			if (p->is_shown[child] &&
			    (!best || tree[child].duration >= tree[best].duration))
				best = child;
		if (!best)
			return;
		add_tree(p, best, depth + 1);
	}
}

static void add_heading(const struct page *p, size_t rank)
{
	const struct chosen_call *call = p->call;
	uint64_t median = p->found->median.duration,
		 parked = call->exit.parked - call->entry.parked;
	size_t start = p->out->len + 1;

	buf_printf(p->out, "\n#%zu  %s", rank, call->is_whole ? "" : "at least ");
	words_add_duration(p->out, call->duration, p->found->capture.clock, 0);
	terminal_paint(p->terminal, p->out, start, COLOUR_HEADING);
	if (median)
		buf_printf(p->out, ", %.1f times the median",
			   (double)call->duration / (double)median);
	if (parked) {
		buf_puts(p->out, ", parked for ");
		words_add_duration(p->out, parked, p->found->capture.clock, 0);
	}
	buf_printf(p->out, "; %" PRIu64 " instructions in ", call->exit.insns - call->entry.insns);
	words_add_thread(p->out, &call->entry);
	fit_end_line(p->terminal, p->out, start, 4);
}

static void add_callers(const struct page *p)
{
	size_t callers = p->call->stack.len - 1, start = p->out->len;

	for (size_t i = 1; i <= MIN(callers, CALLERS_SHOWN); i++) {
		buf_puts(p->out, i == 1 ? "    from " : " < ");
		words_add_function(p->terminal, p->out, p->call->stack.at[callers - i].scope->name);
	}
	if (callers > CALLERS_SHOWN)
		buf_printf(p->out, " < %zu more", callers - CALLERS_SHOWN);
	if (callers)
		fit_end_line(p->terminal, p->out, start, strlen("    from "));
}

/* A row has the time of the timestamp before it, so the window opens at that. */
static void add_window(const struct page *p)
{
	if (p->found->capture.clock != CALL_CLOCK_NS)
		return;
	buf_puts(p->out, "    ");
	size_t start = p->out->len;

	if (p->call->entry.tid > 0 && p->call->entry.tid == p->call->exit.tid)
		buf_printf(p->out, "--tid %d ", p->call->entry.tid);
	buf_puts(p->out, "--time ");
	number_add_seconds(p->out, p->call->entry.stamp);
	buf_putc(p->out, ',');
	number_add_seconds(p->out, p->call->exit.now.time + 1);
	terminal_paint(p->terminal, p->out, start, COLOUR_OPTION);
	buf_putc(p->out, '\n');
}

static void add_call(struct page *p, size_t rank)
{
	p->call = &p->found->longest.at[rank - 1];
	p->is_shown = xcalloc(p->call->tree.len, sizeof(*p->is_shown));
	p->twin = xcalloc(p->call->tree.len, sizeof(*p->twin));
	find_twins(p);
	p->culprit = find_culprit(p);
	choose_lines(p);
	add_heading(p, rank);
	add_callers(p);
	size_t start = p->out->len;

	buf_printf(p->out, "%*s %6s%*s %6s", p->width, "this", "calls", p->width, "median",
		   "calls");
	terminal_paint(p->terminal, p->out, start, COLOUR_HEADING);
	buf_putc(p->out, '\n');
	add_tree(p, 0, 0);
	add_window(p);
	free(p->is_shown);
	free(p->twin);
}

void slowest_write_text(const struct slowest_calls *found, const struct stack_export *to)
{
	struct page p = { found, &to->terminal, &to->text->text,
			  .width = found->capture.clock == CALL_CLOCK_NS ? 11 : 16 };
	size_t start = p.out->len;

	words_add_function(p.terminal, p.out, found->function);
	if (found->capture.name) {
		buf_puts(p.out, " in ");
		words_add_name(p.out, found->capture.name);
	}
	buf_printf(p.out, ": %" PRIu64 " call%s", found->calls, found->calls == 1 ? "" : "s");
	if (found->whole_calls) {
		buf_puts(p.out, ", median ");
		words_add_duration(p.out, found->median.duration, found->capture.clock, 0);
	}
	fit_end_line(p.terminal, p.out, start, 4);
	for (size_t rank = 1; rank <= found->longest.len; rank++) {
		add_call(&p, rank);
		text_output_drain(to->text);
	}
}
