/* cs-idmap: gives each chunk its CPU and the registers of the unit that wrote it. */
#include "cs/cores.h"
#include "cs/unit_matcher.h"
#include "tool/filter.h"

#include <stdio.h>
#include <unistd.h>

static struct unit_matcher_options options;

static void begin_capture(struct stage *stage)
{
	stage->arg = unit_matcher_new(&options, &stage->findings);
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	return unit_matcher_table(stage->arg, t, stage->out, err) ? FILTER_FAIL : FILTER_DROP;
}

static int end_capture(struct stage *stage, struct error *err)
{
	(void)err;
	unit_matcher_finish(stage->arg);
	return 0;
}

/* A stream on a terminal shows its data rows, and units are context. */
static int show_units(void)
{
	for (const struct cs_core *core = cs_cores; core->name; core++)
		printf("%-16s %s\n", core->name, core->protocol);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int list_units(void)
{
	if (isatty(STDOUT_FILENO))
		return show_units();
	struct writer *out = stage_open_output();

	writer_begin(out);
	unit_matcher_write_known(out);
	return stage_exit(out, NULL);
}

int main(int argc, char **argv)
{
	bool list = false;
	const struct opt opts[] = {
		OPT_LIST('u', "unit", &options.units, "[ID:]NAME[,REG=VALUE...]",
			 "the protocol or core that wrote this trace ID, or all others"),
		OPT_LIST('c', "cpu", &options.cpus, "ID:CPU", "this trace ID belongs to this CPU"),
		OPT_CHOICE(0, "hw-id", &options.layout, IDMAP_LAYOUT_NAMES,
			   "the layout of HW_ID records of version 0.1"),
		OPT_FLAG('l', "list", &list, "list the names that --unit takes"),
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[FILE...]\n"
				 "Give each chunk of CoreSight trace its CPU and registers.");
	static const struct filter filter = {
		.findings = FINDINGS_QUIET,
		.takes = ROWS_CHUNK,
		.refuses = ROWS_FLOW | ROWS_SPE | ROWS_PACKET,
		.section_begin = begin_capture,
		.table = take_table,
		.section_end = end_capture,
	};
	struct error err;

	if (unit_matcher_options_parse(&options, &err))
		tool_usage_error("%s", err.text);
	return list ? list_units() : filter_loop(files, &filter, NULL);
}
