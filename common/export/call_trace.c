/* A line for each call, in the order of entry, indented by its depth. */
#include "base/number.h"
#include "base/path.h"
#include "export/stack_formats.h"
#include "export/words.h"

/* Deeper frames start again at the left, after their depth. */
enum { INDENT_MAX = 24, THREAD_WIDTH = 16 };

struct stack_state {
	VEC(const char *) binaries; /* of the open frames */
	struct buf label;
};

struct call_trace {
	struct call_sink sink;
	struct stack_export to;
	struct call_capture capture;
	struct stack_state *stacks;
};

static void rename_thread(struct call_sink *s, const struct call_thread *t)
{
	((struct call_trace *)s)->stacks[t->number].label.len = 0;
}

static void add_spaces(struct buf *out, size_t count)
{
	memset(buf_room(out, count + 1), ' ', count);
	out->len += count;
}

static void begin_line(struct call_trace *c, const struct call_thread *t)
{
	struct buf *out = &c->to.text->text, *label = &c->stacks[t->number].label;
	size_t start = out->len;

	if (!label->len) {
		words_add_thread(label, t);
		add_spaces(label, THREAD_WIDTH - MIN(label->len, THREAD_WIDTH) + 1);
	}
	buf_add(out, label->at, label->len);
	if (c->capture.clock == CALL_CLOCK_NS)
		number_add_seconds(out, t->now.time);
	else
		buf_printf(out, "%12" PRIu64, t->now.time);
	terminal_paint(&c->to.terminal, out, start, COLOUR_DIM);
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
	struct buf *out = &c->to.text->text;
	size_t depth = stack->binaries.len;

	(void)at;
	begin_line(c, t);
	words_add_duration(out, t->duration, c->capture.clock,
			   c->capture.clock == CALL_CLOCK_NS ? 9 : 14);
	if (depth >= INDENT_MAX)
		buf_printf(out, "  +%zu", depth / INDENT_MAX * INDENT_MAX);
	add_spaces(out, 2 + 2 * (depth % INDENT_MAX));
	words_add_name(out, scope->name);
	size_t start = out->len;

	if (scope->dso && scope->named && (!depth || stack->binaries.at[depth - 1] != scope->dso)) {
		buf_puts(out, " (");
		words_add_name(out, path_base(scope->dso));
		buf_putc(out, ')');
	}
	buf_puts(out, remarks[via]);
	terminal_paint(&c->to.terminal, out, start, COLOUR_DIM);
	buf_putc(out, '\n');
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

	begin_line(c, t);
	buf_puts(out, "  -- the stack is lost: ");
	words_add_name(out, reason);
	buf_putc(out, '\n');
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
	return &c->sink;
}

const struct stack_format stack_format_trace = { open_sink, .needs_time = true,
						 .calls = CALLS_FORESEEN };
