/*
 * Each thread's stack at the last instruction that was selected, or at its last call of a function.
 * The first hearing finds that moment, and the second takes the stack.
 */
#include "export/stack_formats.h"
#include "export/words.h"

struct thread_state {
	uint64_t moments, last; /* those that could be the one, so far and in all */
	struct call_thread thread;
	backtrace frames;
};

struct backtraces {
	struct call_sink sink;
	struct stack_export to;
	struct call_capture capture;
	const bool *is_wanted; /* or NULL */
	bool is_taking;
	backtrace *stacks;
	struct thread_state *threads;
};

static void take_moment(struct backtraces *b, const struct call_thread *t)
{
	struct thread_state *state = &b->threads[t->owner];

	if (!t->is_selected || ++state->moments != state->last)
		return;
	state->thread = *t;
	backtrace_copy(&state->frames, &b->stacks[t->number]);
	if (!b->is_wanted && state->frames.len) {
		struct call_place last = call_last_place(t),
				  *top = &state->frames.at[state->frames.len - 1];

		if (last.scope && last.scope->function == top->scope->function)
			*top = last;
	}
}

static void enter(struct call_sink *s, const struct call_thread *t, const struct call_scope *scope,
		  const struct call_place *at, enum call_via via)
{
	struct backtraces *b = (struct backtraces *)s;

	if (b->is_taking)
		backtrace_enter(&b->stacks[t->number], t, scope, at, via);
	if (b->is_wanted && b->is_wanted[scope->number])
		take_moment(b, t);
}

static void leave(struct call_sink *s, const struct call_thread *t, enum call_until until)
{
	struct backtraces *b = (struct backtraces *)s;

	(void)until;
	b->stacks[t->number].len -= b->is_taking;
}

static void ran(struct call_sink *s, const struct call_thread *t, const struct call_run *run)
{
	(void)run;
	take_moment((struct backtraces *)s, t);
}

static void begin_capture(struct call_sink *s, const struct call_capture *capture)
{
	struct backtraces *b = (struct backtraces *)s;

	b->capture = *capture;
	b->is_wanted = b->to.function ? call_scopes_named(capture, b->to.function) : NULL;
	b->is_taking = false;
	b->stacks = arena_zero(capture->memory, capture->threads * sizeof(*b->stacks));
	b->threads = arena_zero(capture->memory, capture->threads * sizeof(*b->threads));
}

static bool again(struct call_sink *s)
{
	struct backtraces *b = (struct backtraces *)s;

	for (size_t i = 0; i < b->capture.threads; i++) {
		b->threads[i].last = b->threads[i].moments;
		b->threads[i].moments = 0;
	}
	return b->is_taking = !b->is_taking;
}

static void write_frame(struct backtraces *b, const struct call_thread *t,
			const struct call_place *at, size_t number, struct program_frame source,
			bool is_inlined)
{
	struct writer *out = b->to.rows;
	struct buf line = { 0 };

	words_add_line(&line, source);
	writer_row(out, "stat");
	if (b->capture.name)
		writer_set(out, "capture", value_string(b->capture.name));
	writer_set(out, "comm", value_string(t->comm));
	writer_set(out, t->tid > 0 ? "tid" : "cpu", value_id(t->tid > 0 ? t->tid : t->cpu));
	writer_set(out, "frame", value_uint(number));
	writer_set(out, "sym",
		   value_string(is_inlined ? source.function : at->scope->function->name));
	writer_set(out, "line", value_string(line.len ? buf_string(&line) : NULL));
	writer_set(out, "dso", value_string(at->scope->dso));
	writer_set(out, "off", value_known(is_inlined ? UNKNOWN : at->off));
	buf_free(&line);
}

/* Functions that were inlined get rows too, with the number of the frame that holds them. */
static void write_stack(struct backtraces *b, const struct thread_state *state)
{
	for (size_t number = 0; number < state->frames.len; number++) {
		const struct call_place *at = &state->frames.at[state->frames.len - 1 - number];
		struct program_frame sources[PROGRAM_FRAMES_MAX] = { 0 };
		size_t count = at->scope->program && at->off != UNKNOWN
				       ? program_frames(at->scope->program, at->off, sources)
				       : 0;

		for (size_t i = 0; i < MAX(count, 1); i++)
			write_frame(b, &state->thread, at, number, sources[i], i + 1 < count);
	}
}

static void end_capture(struct call_sink *s)
{
	struct backtraces *b = (struct backtraces *)s;

	for (size_t i = 0; i < b->capture.threads; i++) {
		write_stack(b, &b->threads[i]);
		VEC_FREE(&b->threads[i].frames);
		VEC_FREE(&b->stacks[i]);
	}
}

static void close_sink(struct call_sink *s)
{
	free(s);
}

static struct call_sink *open_sink(const struct stack_export *to)
{
	struct backtraces *b = xcalloc(1, sizeof(*b));

	b->sink = (struct call_sink){ begin_capture,
				      enter,
				      leave,
				      .end = end_capture,
				      .close = close_sink,
				      .ran = to->function ? NULL : ran,
				      .again = again };
	b->to = *to;
	return &b->sink;
}

const struct stack_format stack_format_backtrace = { open_sink, .is_stream = true,
						     .function = FUNCTION_OPTIONAL };
