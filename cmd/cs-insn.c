/* cs-insn: give each executed instruction a row, with its disassembly. */
#include "analysis/insn_rows.h"
#include "tool/filter.h"

static struct insn_rows *rows;

static int start(struct stage *stage, struct error *err)
{
	rows = insn_rows_new(stage->programs, stage->out, err);
	return rows ? 0 : -1;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	(void)stage;
	if (!streq(t->type, "flow"))
		return FILTER_PASS;
	return insn_rows_write(rows, t, err) ? FILTER_FAIL : FILTER_DROP;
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

	if (rows)
		insn_rows_free(rows);
	return status;
}
