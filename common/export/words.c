#include "export/words.h"

#include "base/path.h"
#include "base/text.h"

void words_add_duration(struct buf *out, uint64_t duration, enum call_clock clock, int width)
{
	static const char *const times[] = { " ns", " us", " ms", " s" };
	static const char *const counts[] = { " ", "k ", "M ", "G " };
	const char *const *units = clock == CALL_CLOCK_NS ? times : counts;
	const char *name = clock == CALL_CLOCK_NS ? "" : call_clock_names[clock];
	double scaled = (double)duration;
	size_t power = 0;

	for (; scaled >= 999.5 && power < 3; power++)
		scaled /= 1000;
	int decimals = !power || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
	int digits = MAX(width - (int)(strlen(units[power]) + strlen(name)), 0);

	/* Most durations are short, and printf is slow with floats. */
	if (!power)
		buf_printf(out, "%*u%s%s", digits, (unsigned)duration, *units, name);
	else
		buf_printf(out, "%*.*f%s%s", digits, decimals, scaled, units[power], name);
}

void words_add_name(struct buf *out, const char *name)
{
	text_add_printable(out, name, strlen(name));
}

void words_add_function(const struct terminal *terminal, struct buf *out, const char *name)
{
	size_t start = out->len;

	words_add_name(out, name);
	fit_mark(terminal, out, start, FIT_NAME, COLOUR_FUNCTION);
}

void words_add_thread(struct buf *out, const struct call_thread *t)
{
	if (t->comm) {
		words_add_name(out, t->comm);
		buf_putc(out, ' ');
	}
	if (t->tid > 0)
		buf_printf(out, "%d", t->tid);
	else if (t->cpu >= 0)
		buf_printf(out, "cpu %d", t->cpu);
	else
		buf_printf(out, "thread %u", t->owner + 1);
	if (t->fiber)
		buf_printf(out, " fiber %u", t->fiber);
}

void words_add_line(struct buf *out, struct program_frame frame)
{
	if (!frame.file || !frame.line)
		return;
	words_add_name(out, path_base(frame.file));
	buf_printf(out, ":%u", frame.line);
}

void words_add_folded(struct buf *out, const backtrace *stack)
{
	VEC_EACH(frame, stack) {
		if (frame != stack->at)
			buf_putc(out, ';');
		size_t start = out->len;

		words_add_name(out, frame->scope->name);
		for (size_t i = start; i < out->len; i++)
			if (out->at[i] == ';')
				out->at[i] = ':';
	}
}
