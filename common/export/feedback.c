#include "export/feedback.h"

#include "base/number.h"
#include "base/text.h"

/* llvm-profgen's page size, and its address for any place outside the binary. */
enum { LLVM_PAGE = 0x1000, LLVM_OUTSIDE = 1 };

struct lines {
	struct buf text;
	size_t count;
};

/* The address that is written as 0. */
static uint64_t origin(const struct feedback *f)
{
	const struct program_info *info = program_info(f->binary->program);

	for (size_t i = 0; i < info->segment_count; i++) {
		if (f->base == BASE_LOAD)
			return info->segments[i].address;
		if (f->base == BASE_TEXT && info->segments[i].exec)
			return info->segments[i].address & ~(uint64_t)(LLVM_PAGE - 1);
	}
	return 0;
}

/* Code that no segment holds, as a module's .init or a patch is, counts as outside. */
static uint64_t rebase(const struct feedback *f, uint64_t off)
{
	const struct program_info *info = program_info(f->binary->program);

	if (off == OUTSIDE || !info->segment_count)
		return off;
	for (const struct segment *s = info->segments; s < info->segments + info->segment_count;
	     s++)
		if (off - s->off < s->file_size)
			return off - s->off +
			       (f->base == BASE_FILE ? s->file_off : s->address - origin(f));
	return OUTSIDE;
}

static const edge_counts *ranges_of(const struct feedback *f)
{
	const edge_counts *blocks = &f->binary->counts[COUNT_BLOCK];

	return f->unjoined && blocks->len ? blocks : &f->binary->counts[COUNT_RANGE];
}

static void add_pair(struct lines *lines, uint64_t from, const char *between, uint64_t to,
		     uint64_t count)
{
	number_add_hex(&lines->text, from);
	buf_puts(&lines->text, between);
	number_add_hex(&lines->text, to);
	buf_putc(&lines->text, ':');
	number_add_decimal(&lines->text, count);
	buf_putc(&lines->text, '\n');
	lines->count++;
}

static void add_ranges(const struct feedback *f, struct lines *lines)
{
	VEC_EACH(r, ranges_of(f))
		if (rebase(f, r->from) != OUTSIDE && rebase(f, r->to) != OUTSIDE)
			add_pair(lines, rebase(f, r->from), "-", rebase(f, r->to), r->count);
}

/* Moves the lines to `out`, under their count, and returns that. */
static size_t put_section(struct lines *lines, struct buf *out)
{
	size_t count = lines->count;

	buf_printf(out, "%zu\n", count);
	buf_add(out, lines->text.at, lines->text.len);
	buf_free(&lines->text);
	*lines = (struct lines){ 0 };
	return count;
}

static void put_comment(struct buf *out, const char *label, const char *text)
{
	if (!text)
		return;
	buf_printf(out, "// %s", label);
	text_add_printable(out, text, strlen(text));
	buf_putc(out, '\n');
}

size_t feedback_autofdo(const struct feedback *f, struct buf *out)
{
	struct lines lines = { 0 };

	add_ranges(f, &lines);
	size_t count = put_section(&lines, out);

	VEC_EACH(s, &f->binary->counts[COUNT_SAMPLE]) {
		if (rebase(f, s->from) == OUTSIDE)
			continue;
		buf_printf(&lines.text, "%" PRIx64 ":%" PRIu64 "\n", rebase(f, s->from), s->count);
		lines.count++;
	}
	count += put_section(&lines, out);
	VEC_EACH(e, &f->binary->counts[COUNT_EDGE]) {
		uint64_t from = rebase(f, e->from), to = rebase(f, e->to);

		if (from != OUTSIDE)
			add_pair(&lines, from, "->", to == OUTSIDE ? 0 : to, e->count);
	}
	count += put_section(&lines, out);
	put_comment(out, "build_id: 0x", f->binary->build_id);
	put_comment(out, "", f->binary->dso);
	return count;
}

size_t feedback_llvm(const struct feedback *f, struct buf *out)
{
	struct lines lines = { 0 };

	add_ranges(f, &lines);
	/* The format has no single addresses, but a range may be one instruction. */
	if (!lines.count)
		VEC_EACH(s, &f->binary->counts[COUNT_SAMPLE])
			if (rebase(f, s->from) != OUTSIDE)
				add_pair(&lines, rebase(f, s->from), "-", rebase(f, s->from),
					 s->count);
	size_t count = put_section(&lines, out);

	/* A call from another binary is all that gives an exported function its entry count. */
	VEC_EACH(e, &f->binary->counts[COUNT_EDGE]) {
		uint64_t from = rebase(f, e->from), to = rebase(f, e->to);

		if (to != OUTSIDE)
			add_pair(&lines, from == OUTSIDE ? LLVM_OUTSIDE - origin(f) : from, "->",
				 to, e->count);
	}
	return count + put_section(&lines, out);
}

static void put_bolt_place(struct buf *out, uint64_t address)
{
	if (address == OUTSIDE)
		buf_puts(out, " X:0");
	else
		buf_printf(out, " %" PRIx64, address);
}

size_t feedback_bolt(const struct feedback *f, struct buf *out)
{
	size_t count = 0;

	VEC_EACH(e, &f->binary->counts[COUNT_EDGE]) {
		uint64_t from = rebase(f, e->from), to = rebase(f, e->to);

		if (from == OUTSIDE && to == OUTSIDE)
			continue;
		buf_putc(out, 'B');
		put_bolt_place(out, from);
		put_bolt_place(out, to);
		buf_printf(out, " %" PRIu64 " %" PRIu64 "\n", e->count,
			   edge_counts_get(&f->binary->counts[COUNT_MISPREDICT], e->from, e->to));
		count++;
	}
	VEC_EACH(r, ranges_of(f)) {
		uint64_t first = rebase(f, r->from), last = rebase(f, r->to);

		if (first == OUTSIDE || last == OUTSIDE)
			continue;
		buf_printf(out, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", first, last, r->count);
		count++;
	}
	return count;
}
