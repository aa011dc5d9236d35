/* cs-insn: give each executed instruction a row, with its disassembly. */
#include "analysis/insn_rows.h"
#include "tool/filter.h"

static struct disasm *disasm;
static struct expander *expander;

static int start(struct stage *stage, struct error *err)
{
	if (!(disasm = disasm_new(err)))
		return -1;
	expander = expander_new(stage->programs, disasm);
	return 0;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	if (!streq(t->type, "flow"))
		return FILTER_PASS;
	return expand_table(expander, t, stage->out, err) ? FILTER_FAIL : FILTER_DROP;
}

int main(int argc, char **argv)
{
	static const struct filter filter = {
		.code = &filter_programs,
		.takes = ROWS_FLOW,
		.refuses = ROWS_CHUNK,
		.refuses_alone = ROWS_SPE | ROWS_PACKET,
		.start = start,
		.table = take_table,
	};
	const struct opt opts[] = { OPT_IMAGES, OPT_END };
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Turn flow rows into a row for each executed instruction.");
	int status = filter_loop(files, &filter, NULL);

	if (disasm) {
		expander_free(expander);
		disasm_free(disasm);
	}
	return status;
}
