#include "export/annotation.h"

#include "base/path.h"
#include "base/text.h"
#include "export/words.h"
#include "format/cell.h"

#include <stdio.h>

enum { HOT_PERCENT = 5, WARM_PERCENT = 1 };
/* SPE has more columns, and so needs a wider terminal for bars. */
enum { BAR_WIDTH = 5, WIDTH_FOR_BARS = 80, WIDTH_FOR_SPE_BARS = 100 };

struct column_of_sums {
	enum listing_sum sum;
	const char *field, *heading; /* the latter is NULL if the text has it in another form */
	enum { FOR_ALL, FOR_CYCLES, FOR_SPE } use;
};

static const struct column_of_sums columns[] = {
	{ LISTING_COUNT, "count", "count", FOR_ALL },
	{ LISTING_TAKEN, "taken", NULL, FOR_ALL },
	{ LISTING_NOT_TAKEN, "not_taken", NULL, FOR_ALL },
	{ LISTING_CYCLES, "cycles", "cycles", FOR_CYCLES },
	{ LISTING_LATENCY, "latency", "latency", FOR_SPE },
	{ LISTING_L1_MISSES, "l1_misses", "L1", FOR_SPE },
	{ LISTING_LLC_MISSES, "llc_misses", "LLC", FOR_SPE },
	{ LISTING_TLB_MISSES, "tlb_misses", "TLB", FOR_SPE },
	{ LISTING_MISPREDICTED, "mispredicted", "mispred", FOR_SPE },
};

static bool is_used(const struct column_of_sums *c, const struct listing_result *r)
{
	return c->use == FOR_ALL || (c->use == FOR_CYCLES ? r->has_cycles : r->has_spe);
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

struct page {
	const struct listing_result *result;
	const struct listed_function *function;
	const struct terminal *terminal;
	struct buf *out;
	int widths[COUNT_OF(columns)]; /* 0 for one that is left out */
	int address_width, margin;
	enum listing_sum cost; /* what the percentages are of */
	uint64_t highest_cost; /* of one instruction, which gets the longest bar */
	bool has_bars;
};

static void add_heading(struct page *p)
{
	const struct listed_function *f = p->function;
	size_t start = p->out->len;

	words_add_name(p->out, f->symbol->name);
	fit_mark(p->terminal, p->out, start, FIT_NAME, COLOUR_HEADING);
	buf_puts(p->out, " (");
	words_add_name(p->out, path_base(program_info(f->program)->dso));
	buf_printf(p->out, "): %" PRIu64 " %s, %.2f%% of all", f->sums[LISTING_COUNT],
		   p->result->has_samples ? "samples" : "instructions",
		   percent(f->sums[LISTING_WEIGHT], p->result->weight));
	fit_end_line(p->terminal, p->out, start, 2);
	start = p->out->len;
	buf_printf(p->out, "%7s",
		   p->cost == LISTING_LATENCY  ? "wait%"
		   : p->cost == LISTING_CYCLES ? "cycle%"
		   : p->result->has_samples    ? "sample%"
					       : "insn%");
	cell_add_spaces(p->out, p->has_bars ? 1 + BAR_WIDTH : 0);
	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		uint64_t most = 0;

		VEC_EACH(insn, &f->insns)
			most = MAX(most, insn->sums[columns[i].sum]);
		p->widths[i] = 0;
		if (!columns[i].heading || !is_used(&columns[i], p->result) || (i && !most))
			continue;
		p->widths[i] =
			MAX(snprintf(NULL, 0, "%" PRIu64, most), (int)strlen(columns[i].heading));
		buf_printf(p->out, " %*s", p->widths[i], columns[i].heading);
	}
	p->margin = (int)(p->out->len - start) + 2;
	p->address_width = snprintf(NULL, 0, "%" PRIx64,
				    f->insns.len ? f->insns.at[f->insns.len - 1].address : 0);
	terminal_paint(p->terminal, p->out, start, COLOUR_HEADING);
	buf_putc(p->out, '\n');
}

static void add_source(const struct page *p, const struct program_frame *frame, bool is_inlined,
		       const char *text)
{
	/* A terminal has no room to spare for the whole margin. */
	size_t line = p->out->len, margin = p->terminal->width ? 2 : (size_t)p->margin;

	cell_add_spaces(p->out, margin);
	size_t start = p->out->len;

	words_add_line(p->out, *frame);
	terminal_paint(p->terminal, p->out, start, COLOUR_SOURCE);
	if (is_inlined && frame->function) {
		start = p->out->len + 1;
		buf_puts(p->out, " (inlined ");
		size_t name = p->out->len;

		words_add_name(p->out, frame->function);
		fit_mark(p->terminal, p->out, name, FIT_NAME, COLOUR_NONE);
		buf_putc(p->out, ')');
		terminal_paint(p->terminal, p->out, start, COLOUR_DETAIL);
	}
	if (text) {
		text += strspn(text, " \t");
		buf_puts(p->out, "  ");
		start = p->out->len;
		text_add_source(p->out, text, strlen(text));
		fit_mark(p->terminal, p->out, start, FIT_PROSE, COLOUR_SOURCE);
	}
	fit_end_line(p->terminal, p->out, line, margin + 2);
}

static void add_insn(const struct page *p, const struct listed_insn *insn)
{
	const uint64_t *sums = insn->sums;
	uint64_t branches = sums[LISTING_TAKEN] + sums[LISTING_NOT_TAKEN];
	double share = percent(sums[p->cost], p->function->sums[p->cost]);
	enum colour colour = share >= HOT_PERCENT    ? COLOUR_BAD
			     : share >= WARM_PERCENT ? COLOUR_NOTABLE
			     : sums[LISTING_COUNT]   ? COLOUR_NONE
						     : COLOUR_DETAIL;
	size_t line = p->out->len;

	if (sums[p->cost])
		buf_printf(p->out, "%7.2f", share);
	else
		buf_printf(p->out, "%7s", "");
	terminal_paint(p->terminal, p->out, line, colour);
	if (p->has_bars) {
		buf_putc(p->out, ' ');
		size_t bar = terminal_add_bar(p->terminal, p->out,
					      percent(sums[p->cost], p->highest_cost), BAR_WIDTH);

		cell_add_spaces(p->out, BAR_WIDTH - bar);
	}
	size_t start = p->out->len;

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		uint64_t sum = sums[columns[i].sum];

		if (columns[i].sum == LISTING_LATENCY && sums[LISTING_COUNT])
			sum = (sum + sums[LISTING_COUNT] / 2) / sums[LISTING_COUNT];
		if (p->widths[i] && (sum || !i))
			buf_printf(p->out, " %*" PRIu64, p->widths[i], sum);
		else if (p->widths[i])
			buf_printf(p->out, " %*s", p->widths[i], "");
	}
	cell_add_spaces(p->out, p->terminal->width ? 2 : 4);
	buf_printf(p->out, "%*" PRIx64 ":  ", p->address_width, insn->address);
	words_add_name(p->out, insn->text ? insn->text : "(cannot be read)");
	/* A target in the same function can be found by its address. */
	bool is_local = insn->text && strstr(insn->text, p->function->symbol->name);

	fit_mark_target(p->terminal, p->out, start, is_local ? FIT_SPARE : FIT_NAME, COLOUR_NONE);
	size_t remark = p->out->len;

	if (branches && (sums[LISTING_NOT_TAKEN] || !p->result->has_samples))
		buf_printf(p->out, "  ; taken %" PRIu64 "%s%" PRIu64, sums[LISTING_TAKEN],
			   p->terminal->width ? "/" : " of ", branches);
	if (!is_local && !sums[LISTING_NOT_TAKEN])
		fit_mark(p->terminal, p->out, remark, FIT_SPARE, COLOUR_NONE);
	terminal_paint(p->terminal, p->out, start, colour);
	fit_end_line(p->terminal, p->out, line, (size_t)(p->margin + p->address_width) + 5);
}

void annotation_write_text(struct text_output *out, const struct listing_result *r,
			   const char *folder, const struct terminal *terminal)
{
	struct page p = { r, .terminal = terminal, .out = &out->text };

	p.has_bars = terminal->width >= (r->has_spe ? WIDTH_FOR_SPE_BARS : WIDTH_FOR_BARS);
	VEC_EACH(each, &r->functions) {
		struct program_frame frames[PROGRAM_FRAMES_MAX], shown = { 0 };
		const struct listed_function *f = p.function = *each;

		p.cost = f->sums[LISTING_LATENCY]  ? LISTING_LATENCY
			 : f->sums[LISTING_CYCLES] ? LISTING_CYCLES
						   : LISTING_WEIGHT;
		p.highest_cost = 0;
		VEC_EACH(insn, &f->insns)
			p.highest_cost = MAX(p.highest_cost, insn->sums[p.cost]);
		if (each != r->functions.at)
			buf_putc(p.out, '\n');
		add_heading(&p);
		VEC_EACH(insn, &f->insns) {
			size_t count = program_frames(f->program, insn->off, frames);

			if (count && frames->file && frames->line &&
			    (frames->file != shown.file || frames->line != shown.line)) {
				add_source(&p, frames, count > 1,
					   program_source_text(f->program, folder, insn->off));
				shown = *frames;
			}
			add_insn(&p, insn);
			text_output_drain(out);
		}
	}
}

void annotation_write_rows(struct writer *out, const struct listing_result *r)
{
	struct buf line = { 0 };

	VEC_EACH(each, &r->functions)
		VEC_EACH(insn, &(*each)->insns) {
			line.len = 0;
			words_add_line(&line, program_line((*each)->program, insn->off));
			writer_row(out, "stat");
			writer_set(out, "sym", value_string((*each)->symbol->name));
			writer_set(out, "dso", value_string(program_info((*each)->program)->dso));
			writer_set(out, "off", value_uint(insn->off));
			writer_set_hinted(out, "address", value_uint(insn->address), HINT_HEX);
			writer_set(out, "line", value_string(line.len ? buf_string(&line) : NULL));
			writer_set(out, "text", value_string(insn->text));
			for (const struct column_of_sums *c = columns;
			     c < columns + COUNT_OF(columns); c++)
				if (is_used(c, r))
					writer_set(out, c->field, value_uint(insn->sums[c->sum]));
		}
	buf_free(&line);
}
