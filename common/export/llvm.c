/* llvm-profgen's unsymbolized profile: ranges and branches, each under their number. */
#include "export/profiles_internal.h"

/* Its address for any place outside the binary. */
enum { LLVM_OUTSIDE = 1 };

static size_t write_llvm(const struct profile_export *e, struct buf *out)
{
	struct profile_lines lines = { 0 };

	profile_lines_add_ranges(&lines, e);
	/* The format has no single addresses, but a range may be one instruction. */
	if (!lines.count)
		VEC_EACH(sample, &e->binary->counts[PROFILE_SAMPLE]) {
			uint64_t at = profile_address(e, sample->from);

			if (at != PROFILE_OUTSIDE)
				profile_lines_add(&lines, at, "-", at, sample->count);
		}
	size_t count = profile_lines_put(&lines, out);

	/* A call from another binary is all that gives an exported function its entry count. */
	VEC_EACH(edge, &e->binary->counts[PROFILE_EDGE]) {
		uint64_t from = profile_address(e, edge->from), to = profile_address(e, edge->to);

		if (from == PROFILE_OUTSIDE)
			from = LLVM_OUTSIDE - e->origin;
		if (to != PROFILE_OUTSIDE)
			profile_lines_add(&lines, from, "->", to, edge->count);
	}
	return count + profile_lines_put(&lines, out);
}

const struct profile_format profile_format_llvm = {
	.name = "llvm",
	.suffix = "llvm",
	.base = PROFILE_BASE_VADDR,
	.takes_base = true,
	.takes_unjoined = true,
	.check = profile_check_lines,
	.write = write_llvm,
};
