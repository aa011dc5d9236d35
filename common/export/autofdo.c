/* AutoFDO's text profile: ranges, sampled addresses and branches, each under their number. */
#include "export/profiles_internal.h"

#include "base/text.h"

static void put_comment(struct buf *out, const char *label, const char *text)
{
	if (!text)
		return;
	buf_printf(out, "// %s", label);
	text_add_printable(out, text, strlen(text));
	buf_putc(out, '\n');
}

static size_t write_autofdo(const struct profile_export *e, struct buf *out)
{
	struct profile_lines lines = { 0 };

	profile_lines_add_ranges(&lines, e);
	size_t count = profile_lines_put(&lines, out);

	VEC_EACH(sample, &e->binary->counts[PROFILE_SAMPLE]) {
		uint64_t at = profile_address(e, sample->from);

		if (at == PROFILE_OUTSIDE)
			continue;
		buf_printf(&lines.text, "%" PRIx64 ":%" PRIu64 "\n", at, sample->count);
		lines.count++;
	}
	count += profile_lines_put(&lines, out);
	VEC_EACH(edge, &e->binary->counts[PROFILE_EDGE]) {
		uint64_t from = profile_address(e, edge->from), to = profile_address(e, edge->to);

		if (from != PROFILE_OUTSIDE)
			profile_lines_add(&lines, from, "->", to == PROFILE_OUTSIDE ? 0 : to,
					  edge->count);
	}
	count += profile_lines_put(&lines, out);
	put_comment(out, "build_id: 0x", e->binary->build_id);
	put_comment(out, "", e->binary->dso);
	return count;
}

const struct profile_format profile_format_autofdo = {
	.name = "autofdo",
	.suffix = "autofdo",
	.base = PROFILE_BASE_FILE,
	.takes_base = true,
	.takes_unjoined = true,
	.check = profile_check_lines,
	.write = write_autofdo,
};
