/* BOLT's pre-aggregated profile: a B line for each branch, and an F line for each range. */
#include "export/profiles_internal.h"

static const char *check_bolt(const struct profile_binary *b, struct findings *findings)
{
	const struct program_info *info = program_info(b->program);

	if (info->segment_count && !info->has_relocations)
		findings_raise(
			findings, &FINDING_PROF_NO_RELOCS, b->dso, 1, UNKNOWN,
			"%s has no relocations for its code, so BOLT cannot reorder functions",
			b->dso);
	if (info->segment_count && !b->counts[PROFILE_EDGE].len && !b->counts[PROFILE_RANGE].len)
		return "BOLT needs taken branches: record SPE with branch_filter=1";
	return NULL;
}

static void put_address(struct buf *out, uint64_t address)
{
	if (address == PROFILE_OUTSIDE)
		buf_puts(out, " X:0");
	else
		buf_printf(out, " %" PRIx64, address);
}

static size_t write_bolt(const struct profile_export *e, struct buf *out)
{
	const profile_counts *mispredicts = &e->binary->counts[PROFILE_MISPREDICT];
	size_t count = 0;

	VEC_EACH(edge, &e->binary->counts[PROFILE_EDGE]) {
		uint64_t from = profile_address(e, edge->from), to = profile_address(e, edge->to);

		if (from == PROFILE_OUTSIDE && to == PROFILE_OUTSIDE)
			continue;
		buf_putc(out, 'B');
		put_address(out, from);
		put_address(out, to);
		buf_printf(out, " %" PRIu64 " %" PRIu64 "\n", edge->count,
			   profile_counts_get(mispredicts, edge->from, edge->to));
		count++;
	}
	VEC_EACH(range, e->ranges) {
		uint64_t first = profile_address(e, range->from),
			 last = profile_address(e, range->to);
		const struct program_symbol *function =
			program_function(e->binary->program, range->from);

		/* BOLT builds no blocks for a stub, and would count its range as a mismatch. */
		if (first == PROFILE_OUTSIDE || last == PROFILE_OUTSIDE ||
		    (function && function->is_plt))
			continue;
		buf_printf(out, "F %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", first, last,
			   range->count);
		count++;
	}
	return count;
}

const struct profile_format profile_format_bolt = {
	.name = "bolt",
	.suffix = "bolt",
	.base = PROFILE_BASE_VADDR,
	.takes_unjoined = true,
	.check = check_bolt,
	.write = write_bolt,
};
