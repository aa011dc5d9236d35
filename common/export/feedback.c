/* What the profiles for compilers and BOLT share: address bases, and counted lists of lines. */
#include "export/profiles_internal.h"

#include "base/number.h"

/* llvm-profgen's page size. */
enum { TEXT_PAGE = 0x1000 };

static uint64_t origin_of(const struct program_info *info, enum profile_base base)
{
	for (size_t i = 0; i < info->segment_count; i++) {
		if (base == PROFILE_BASE_LOAD)
			return info->segments[i].address;
		if (base == PROFILE_BASE_TEXT && info->segments[i].exec)
			return info->segments[i].address & ~(uint64_t)(TEXT_PAGE - 1);
	}
	return 0;
}

struct profile_export profile_export_of(const struct profile_request *r,
					const struct profile_binary *b)
{
	const struct program_info *info = program_info(b->program);
	bool unjoined = r->unjoined && b->counts[PROFILE_BLOCK].len;

	return (struct profile_export){ r, b, info,
					&b->counts[unjoined ? PROFILE_BLOCK : PROFILE_RANGE],
					origin_of(info, r->base) };
}

/* Code in no segment, such as a module's .init or a patch, counts as outside. */
uint64_t profile_address(const struct profile_export *e, uint64_t off)
{
	if (off == PROFILE_OUTSIDE || !e->info->segment_count)
		return off;
	for (size_t i = 0; i < e->info->segment_count; i++) {
		const struct segment *s = &e->info->segments[i];

		if (off - s->off < s->file_size)
			return off - s->off +
			       (e->request->base == PROFILE_BASE_FILE ? s->file_off
								      : s->address - e->origin);
	}
	return PROFILE_OUTSIDE;
}

void profile_lines_add(struct profile_lines *lines, uint64_t from, const char *between, uint64_t to,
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

void profile_lines_add_ranges(struct profile_lines *lines, const struct profile_export *e)
{
	VEC_EACH(range, e->ranges) {
		uint64_t first = profile_address(e, range->from),
			 last = profile_address(e, range->to);

		if (first != PROFILE_OUTSIDE && last != PROFILE_OUTSIDE)
			profile_lines_add(lines, first, "-", last, range->count);
	}
}

size_t profile_lines_put(struct profile_lines *lines, struct buf *out)
{
	size_t count = lines->count;

	buf_printf(out, "%zu\n", count);
	buf_add(out, lines->text.at, lines->text.len);
	buf_free(&lines->text);
	*lines = (struct profile_lines){ 0 };
	return count;
}

const char *profile_check_lines(const struct profile_binary *b, struct findings *findings)
{
	if (program_info(b->program)->segment_count && !program_has_line_table(b->program))
		findings_raise(
			findings, &FINDING_PROF_NO_LINES, b->dso, 1, UNKNOWN,
			"%s has no line table, so with that file the consumer will find nothing",
			b->dso);
	return NULL;
}
