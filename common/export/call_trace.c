/* A line for each call, in the order of entry, indented by its depth. */
#include "base/number.h"
#include "base/path.h"
#include "export/stack_formats.h"
#include "export/words.h"
#include "format/cell.h"

enum { LEVELS_MIN = 4, LEVELS_MAX = 24, THREAD_WIDTH = 16, FOLD_INDENT = 32 };
/* What a line needs on a terminal for all but its indent. */
enum { UNINDENTED_WIDTH = 56 };

struct stack_state {
	VEC(const char *) binaries; /* of the open frames */
	struct buf label;
};

struct call_trace {
	struct call_sink sink;
	struct stack_export to;
	struct call_capture capture;
	struct stack_state *stacks;
	size_t levels; /* deeper frames start again at the left, after their depth */
	size_t latest; /* the thread of the last line */
};

static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	((struct call_trace *)s)->stacks[t->number].label.len = 0;
}

/* A terminal has no room for the thread on every line, so there it is a heading. */
static void add_thread_heading(struct call_trace *c, const struct call_thread *t)
{
	struct buf *out = &c->to.text->text;
	size_t start = out->len;

	words_add_thread(out, t);
	terminal_paint(&c->to.terminal, out, start, COLOUR_HEADING);
	buf_puts(out, ":\n");
}

/* Returns where the line starts. */
static size_t begin_line(struct call_trace *c, const struct call_thread *t)
{
	struct buf *out = &c->to.text->text, *label = &c->stacks[t->number].label;

	if (c->to.terminal.width && (!label->len || c->latest != t->number))
		add_thread_heading(c, t);
	c->latest = t->number;
	if (!label->len) {
		words_add_thread(label, t);
		cell_add_spaces(label, THREAD_WIDTH - MIN(label->len, THREAD_WIDTH) + 1);
	}
	size_t start = out->len;

	if (!c->to.terminal.width)
		buf_add(out, label->at, label->len);
	if (c->capture.clock == CALL_CLOCK_NS)
		number_add_seconds(out, t->now.time);
	else
		buf_printf(out, "%12" PRIu64, t->now.time);
	terminal_paint(&c->to.terminal, out, start, COLOUR_DETAIL);
	return start;
}

/* The colour goes with the unit, which is easy to overlook. */
static void add_duration(struct call_trace *c, uint64_t duration)
{
	struct buf *out = &c->to.text->text;
	size_t start = out->len;

	words_add_duration(out, duration, c->capture.clock,
			   c->capture.clock == CALL_CLOCK_NS ? 9 : 14);
	terminal_paint(&c->to.terminal, out, start,
		       duration >= 999500 ? COLOUR_BAD
		       : duration >= 1000 ? COLOUR_NOTABLE
					  : COLOUR_NONE);
}

static void add_indent(struct call_trace *c, size_t depth)
{
	const struct terminal *terminal = &c->to.terminal;
	struct buf *out = &c->to.text->text;
	size_t start = out->len;

	if (depth >= c->levels)
		buf_printf(out, "  +%zu", depth / c->levels * c->levels);
	cell_add_spaces(out, 2);
	if (terminal->has_unicode)
		for (size_t i = 0; i < depth % c->levels; i++)
			buf_puts(out, "\xe2\x94\x82 "); /* U+2502, a vertical line */
	else
		cell_add_spaces(out, 2 * (depth % c->levels));
	terminal_paint(terminal, out, start, COLOUR_DETAIL);
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	static const char *const remarks[] = {
		[CALL_VIA_CALL] = "",
		[CALL_VIA_TAIL_CALL] = "  [tail call]",
		[CALL_VIA_INLINE] = "  [inlined]",
		[CALL_VIA_EXCEPTION] = "  [exception]",
		[CALL_VIA_SIGNAL] = "  [signal]",
		[CALL_VIA_UNSEEN] = "  [call not seen]",
	};
	struct call_trace *c = (struct call_trace *)s;
	struct stack_state *stack = &c->stacks[t->number];
	const struct terminal *terminal = &c->to.terminal;
	struct buf *out = &c->to.text->text;
	size_t depth = stack->binaries.len;
	size_t line = begin_line(c, t);

	(void)at;
	add_duration(c, t->duration);
	add_indent(c, depth);
	words_add_function(terminal, out, scope->name);
	size_t start = out->len;

	if (scope->dso && scope->named && (!depth || stack->binaries.at[depth - 1] != scope->dso)) {
		buf_puts(out, " (");
		words_add_name(out, path_base(scope->dso));
		buf_putc(out, ')');
		fit_mark(terminal, out, start, FIT_SPARE, COLOUR_DETAIL);
		start = out->len;
	}
	buf_puts(out, remarks[via]);
	fit_mark(terminal, out, start, FIT_PROSE, COLOUR_DETAIL);
	fit_end_line(terminal, out, line, FOLD_INDENT);
	text_output_drain(c->to.text);
	VEC_PUSH(&stack->binaries, scope->dso);
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	(void)until;
	((struct call_trace *)s)->stacks[t->number].binaries.len--;
}

static void restart(struct call_sink *s, const struct call_thread *t, const char *reason)
{
	struct call_trace *c = (struct call_trace *)s;
	struct buf *out = &c->to.text->text;
	size_t line = begin_line(c, t), start = out->len;

	buf_puts(out, "  -- the stack is lost: ");
	words_add_name(out, reason);
	terminal_paint(&c->to.terminal, out, start, COLOUR_BAD);
	fit_end_line(&c->to.terminal, out, line, FOLD_INDENT);
	text_output_drain(c->to.text);
}

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct call_trace *c = (struct call_trace *)s;

	c->capture = *capture;
	c->stacks = arena_zero(capture->memory, capture->threads * sizeof(*c->stacks));
	if (capture->name && capture->threads) {
		words_add_name(&c->to.text->text, capture->name);
		buf_puts(&c->to.text->text, ":\n");
	}
}

static void end_capture(struct call_sink *s)
{
	struct call_trace *c = (struct call_trace *)s;

	for (size_t i = 0; i < c->capture.threads; i++) {
		VEC_FREE(&c->stacks[i].binaries);
		buf_free(&c->stacks[i].label);
	}
}

static void close_sink(struct call_sink *s)
{
	free(s);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct call_trace *c = xcalloc(1, sizeof(*c));

	c->sink = (struct call_sink){ begin_capture,	  enter,   leave,
				      rename_thread,	  restart, end_capture,
				      .close = close_sink };
	c->to = *to;
	c->levels = LEVELS_MAX;
	while (to->terminal.width && c->levels > LEVELS_MIN &&
	       UNINDENTED_WIDTH + 2 * c->levels > to->terminal.width)
		c->levels--;
	return &c->sink;
}

const struct stack_format stack_format_trace = { open_sink, .needs_time = true,
						 .calls = CALLS_FORESEEN };
