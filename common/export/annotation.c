#include "export/annotation.h"

#include "base/path.h"
#include "base/text.h"
#include "export/words.h"

#include <stdio.h>

enum { HOT_PERCENT = 5, WARM_PERCENT = 1 };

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
};

static void add_heading(struct page *p)
{
	const struct listed_function *f = p->function;
	size_t start = p->out->len;

	words_add_name(p->out, f->symbol->name);
	terminal_paint(p->terminal, p->out, start, COLOUR_BOLD);
	buf_puts(p->out, " (");
	words_add_name(p->out, path_base(program_info(f->program)->dso));
	buf_printf(p->out, "): %" PRIu64 " %s, %.2f%% of all\n", f->sums[LISTING_COUNT],
		   p->result->has_samples ? "samples" : "instructions",
		   percent(f->sums[LISTING_WEIGHT], p->result->weight));
	start = p->out->len;
	buf_printf(p->out, "%7s",
		   p->cost == LISTING_LATENCY  ? "wait%"
		   : p->cost == LISTING_CYCLES ? "cycle%"
		   : p->result->has_samples    ? "sample%"
					       : "insn%");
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
	terminal_paint(p->terminal, p->out, start, COLOUR_DIM);
	buf_putc(p->out, '\n');
}

static void add_source(const struct page *p, const struct program_frame *frame, bool is_inlined,
		       const char *text)
{
	buf_printf(p->out, "%*s", p->margin, "");
	size_t start = p->out->len;

	words_add_line(p->out, *frame);
	if (is_inlined && frame->function) {
		buf_puts(p->out, " (inlined ");
		words_add_name(p->out, frame->function);
		buf_putc(p->out, ')');
	}
	if (text) {
		text += strspn(text, " \t");
		buf_puts(p->out, "  ");
		text_add_source(p->out, text, strlen(text));
	}
	if (p->terminal->width > (unsigned)p->margin + 20)
		terminal_shorten(p->terminal, p->out, start,
				 p->terminal->width - (unsigned)p->margin);
	terminal_paint(p->terminal, p->out, start, COLOUR_GREEN);
	buf_putc(p->out, '\n');
}

static void add_insn(const struct page *p, const struct listed_insn *insn)
{
	const uint64_t *sums = insn->sums;
	uint64_t branches = sums[LISTING_TAKEN] + sums[LISTING_NOT_TAKEN];
	double share = percent(sums[p->cost], p->function->sums[p->cost]);
	size_t start = p->out->len;

	if (sums[p->cost])
		buf_printf(p->out, "%7.2f", share);
	else
		buf_printf(p->out, "%7s", "");
	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		uint64_t sum = sums[columns[i].sum];

		if (columns[i].sum == LISTING_LATENCY && sum)
			sum = (sum + sums[LISTING_COUNT] / 2) / sums[LISTING_COUNT];
		if (p->widths[i] && (sum || !i))
			buf_printf(p->out, " %*" PRIu64, p->widths[i], sum);
		else if (p->widths[i])
			buf_printf(p->out, " %*s", p->widths[i], "");
	}
	buf_printf(p->out, "    %*" PRIx64 ":  ", p->address_width, insn->address);
	words_add_name(p->out, insn->text ? insn->text : "(cannot be read)");
	if (branches && (sums[LISTING_NOT_TAKEN] || !p->result->has_samples))
		buf_printf(p->out, "  ; taken %" PRIu64 " of %" PRIu64, sums[LISTING_TAKEN],
			   branches);
	terminal_paint(p->terminal, p->out, start,
		       share >= HOT_PERCENT    ? COLOUR_RED
		       : share >= WARM_PERCENT ? COLOUR_YELLOW
		       : sums[LISTING_COUNT]   ? COLOUR_NONE
					       : COLOUR_DIM);
	buf_putc(p->out, '\n');
}

void annotation_write_text(struct text_output *out, const struct listing_result *r,
			   const char *folder, const struct terminal *terminal)
{
	struct page p = { r, .terminal = terminal, .out = &out->text };

	VEC_EACH(each, &r->functions) {
		struct program_frame frames[PROGRAM_FRAMES_MAX], shown = { 0 };
		const struct listed_function *f = p.function = *each;

		p.cost = f->sums[LISTING_LATENCY]  ? LISTING_LATENCY
			 : f->sums[LISTING_CYCLES] ? LISTING_CYCLES
						   : LISTING_WEIGHT;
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
