#include "export/divergence.h"

#include "base/path.h"
#include "base/text.h"
#include "export/words.h"

enum { CALLERS_SHOWN = 12, MARGIN = 15 };

/* For the text of a row's fields. */
static const struct terminal no_terminal;

static void add_line(const struct terminal *terminal, struct buf *out, const char *before,
		     struct program *program, uint64_t off)
{
	struct program_frame frame = program && off != UNKNOWN ? program_line(program, off)
							       : (struct program_frame){ 0 };

	if (frame.file && frame.line)
		buf_puts(out, before);
	size_t start = out->len;

	words_add_line(out, frame);
	terminal_paint(terminal, out, start, COLOUR_SOURCE);
}

static void add_place(const struct terminal *terminal, struct buf *out,
		      const struct diverge_place *at)
{
	words_add_function(terminal, out, at->sym);
	buf_printf(out, "%c0x%" PRIx64, at->sym_off < 0 ? '-' : '+', (uint64_t)llabs(at->sym_off));
	add_line(terminal, out, " ", at->program, at->off);
}

/* Returns where the line starts. */
static size_t begin_line(const struct terminal *terminal, struct buf *out, const char *label)
{
	size_t start = out->len;

	buf_printf(out, "  %-*s", MARGIN - 2, label);
	terminal_paint(terminal, out, start, *label ? COLOUR_HEADING : COLOUR_NONE);
	return start;
}

static void add_step(struct buf *out, const char *label, const struct diverge_place *at,
		     const char *folder, const struct terminal *terminal)
{
	const char *source = at->program ? program_source_text(at->program, folder, at->off) : NULL;
	size_t line = begin_line(terminal, out, label);

	if (at->sym)
		add_place(terminal, out, at);
	else
		buf_puts(out, "the end of its trace");
	fit_end_line(terminal, out, line, MARGIN);
	if (!source)
		return;
	source += strspn(source, " \t");
	line = begin_line(terminal, out, "");
	buf_puts(out, "    ");
	size_t start = out->len;

	text_add_source(out, source, strlen(source));
	fit_mark(terminal, out, start, FIT_PROSE, COLOUR_SOURCE);
	fit_end_line(terminal, out, line, MARGIN);
}

static void add_callers(const struct terminal *terminal, struct buf *out, const backtrace *stack)
{
	size_t callers = stack->len ? stack->len - 1 : 0;

	for (size_t i = 1; i <= MIN(callers, CALLERS_SHOWN); i++) {
		const struct call_place *at = &stack->at[callers - i];
		size_t line = begin_line(terminal, out, i == 1 ? "called from" : "");

		words_add_function(terminal, out, at->scope->name);
		add_line(terminal, out, " ", at->scope->program, at->off);
		fit_end_line(terminal, out, line, MARGIN);
	}
	if (callers > CALLERS_SHOWN)
		buf_printf(out, "%*sand %zu more\n", MARGIN, "", callers - CALLERS_SHOWN);
}

void divergence_add_text(struct buf *out, const struct divergence *d, const char *folder,
			 const struct terminal *terminal)
{
	size_t line = out->len;

	words_add_thread(out, &d->threads[0]);
	buf_puts(out, " of A and ");
	words_add_thread(out, &d->threads[1]);
	buf_printf(out, " of B part after %" PRIu64 " instructions", d->shared);
	if (d->gaps)
		buf_printf(out, " and %" PRIu64 " gap%s, in which they may have parted before",
			   d->gaps, d->gaps == 1 ? "" : "s");
	buf_putc(out, ':');
	fit_end_line(terminal, out, line, 0);
	if (d->last.sym)
		add_step(out, "both ran", &d->last, folder, terminal);
	add_step(out, "A went to", &d->next[0], folder, terminal);
	add_step(out, "B went to", &d->next[1], folder, terminal);
	add_callers(terminal, out, &d->stack);
}

void divergence_add_summary(struct buf *out, const struct diverge_totals *totals)
{
	if (!totals->parted)
		buf_printf(out,
			   "The runs do not part: they share %" PRIu64 " instructions in %" PRIu64
			   " thread%s.\n",
			   totals->shared, totals->pairs, totals->pairs == 1 ? "" : "s");
}

/* Sets the field, and empties the text. */
static void set_text(struct writer *out, const char *name, struct buf *text)
{
	writer_set(out, name, text->len ? value_text(text->at, text->len) : value_absent());
	text->len = 0;
}

void divergence_write_header(struct writer *out)
{
	static const char *const columns[] = { "sym",	 "line",      "off",   "dso",
					       "shared", "gaps",      "a_tid", "a_went_to",
					       "b_tid",	 "b_went_to", "stack" };

	writer_header(out, "stat", columns, COUNT_OF(columns));
}

void divergence_write_row(struct writer *out, const struct divergence *d)
{
	struct buf text = { 0 };

	writer_row(out, "stat");
	writer_set(out, "sym", value_string(d->last.sym));
	add_line(&no_terminal, &text, "", d->last.program, d->last.off);
	set_text(out, "line", &text);
	writer_set(out, "off", value_known(d->last.off));
	writer_set(out, "dso",
		   value_string(d->last.program ? program_info(d->last.program)->dso : NULL));
	writer_set(out, "shared", value_uint(d->shared));
	writer_set(out, "gaps", value_uint(d->gaps));
	for (int side = 0; side < 2; side++) {
		writer_set(out, side ? "b_tid" : "a_tid", value_id(d->threads[side].tid));
		if (d->next[side].sym)
			add_place(&no_terminal, &text, &d->next[side]);
		set_text(out, side ? "b_went_to" : "a_went_to", &text);
	}
	words_add_folded(&text, &d->stack);
	set_text(out, "stack", &text);
	buf_free(&text);
}
