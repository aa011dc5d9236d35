#include "export/divergence.h"

#include "base/path.h"
#include "base/text.h"
#include "export/words.h"

enum { CALLERS_SHOWN = 12 };

static void add_line(struct buf *out, const char *before, struct program *program, uint64_t off)
{
	struct program_frame frame = program && off != UNKNOWN ? program_line(program, off)
							       : (struct program_frame){ 0 };

	if (frame.file && frame.line)
		buf_puts(out, before);
	words_add_line(out, frame);
}

static void add_place(struct buf *out, const struct diverge_place *at)
{
	words_add_name(out, at->sym);
	buf_printf(out, "%c0x%" PRIx64, at->sym_off < 0 ? '-' : '+', (uint64_t)llabs(at->sym_off));
	add_line(out, " ", at->program, at->off);
}

static void add_step(struct buf *out, const char *label, const struct diverge_place *at,
		     const char *folder, const struct terminal *terminal)
{
	const char *source = at->program ? program_source_text(at->program, folder, at->off) : NULL;

	buf_printf(out, "  %-13s", label);
	size_t start = out->len;

	if (at->sym)
		add_place(out, at);
	else
		buf_puts(out, "the end of its trace");
	terminal_paint(terminal, out, start, COLOUR_BOLD);
	if (source) {
		source += strspn(source, " \t");
		buf_printf(out, "\n%19s", "");
		start = out->len;
		text_add_source(out, source, strlen(source));
		terminal_paint(terminal, out, start, COLOUR_GREEN);
	}
	buf_putc(out, '\n');
}

static void add_callers(struct buf *out, const backtrace *stack)
{
	size_t callers = stack->len ? stack->len - 1 : 0;

	for (size_t i = 1; i <= MIN(callers, CALLERS_SHOWN); i++) {
		const struct call_place *at = &stack->at[callers - i];

		buf_printf(out, "  %-13s", i == 1 ? "called from" : "");
		words_add_name(out, at->scope->name);
		add_line(out, " ", at->scope->program, at->off);
		buf_putc(out, '\n');
	}
	if (callers > CALLERS_SHOWN)
		buf_printf(out, "%15sand %zu more\n", "", callers - CALLERS_SHOWN);
}

void divergence_add_text(struct buf *out, const struct divergence *d, const char *folder,
			 const struct terminal *terminal)
{
	words_add_thread(out, &d->threads[0]);
	buf_puts(out, " of A and ");
	words_add_thread(out, &d->threads[1]);
	buf_printf(out, " of B part after %" PRIu64 " instructions", d->shared);
	if (d->gaps)
		buf_printf(out, " and %" PRIu64 " gap%s, in which they may have parted before",
			   d->gaps, d->gaps == 1 ? "" : "s");
	buf_puts(out, ":\n");
	if (d->last.sym)
		add_step(out, "both ran", &d->last, folder, terminal);
	add_step(out, "A went to", &d->next[0], folder, terminal);
	add_step(out, "B went to", &d->next[1], folder, terminal);
	add_callers(out, &d->stack);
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
	struct table *header = table_new();

	table_reset(header, "stat", 0);
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		table_set(header, columns[i], value_bool(true));
	writer_table(out, header);
	table_free(header);
}

void divergence_write_row(struct writer *out, const struct divergence *d)
{
	struct buf text = { 0 };

	writer_row(out, "stat");
	writer_set(out, "sym", value_string(d->last.sym));
	add_line(&text, "", d->last.program, d->last.off);
	set_text(out, "line", &text);
	writer_set(out, "off", value_known(d->last.off));
	writer_set(out, "dso",
		   value_string(d->last.program ? program_info(d->last.program)->dso : NULL));
	writer_set(out, "shared", value_uint(d->shared));
	writer_set(out, "gaps", value_uint(d->gaps));
	for (int side = 0; side < 2; side++) {
		writer_set(out, side ? "b_tid" : "a_tid", value_id(d->threads[side].tid));
		if (d->next[side].sym)
			add_place(&text, &d->next[side]);
		set_text(out, side ? "b_went_to" : "a_went_to", &text);
	}
	words_add_folded(&text, &d->stack);
	set_text(out, "stack", &text);
	buf_free(&text);
}
