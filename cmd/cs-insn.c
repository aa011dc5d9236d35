/* cs-insn: give each executed instruction a row, with its disassembly. */
#include "analysis/insn_rows.h"
#include "stream/context.h"
#include "stream/findings_io.h"
#include "tool/filter.h"
#include "tool/messages.h"

struct run {
	struct programs *programs;
	struct expander *expander;
	bool has_flow;
	const char *other_input; /* what the user should do about rows that are not flow */
};

static void begin_capture(void *arg)
{
	struct run *run = arg;

	programs_next_capture(run->programs);
}

static enum filter_verdict take_table(void *arg, struct table *t, struct writer *out,
				      struct error *err)
{
	struct run *run = arg;

	if (streq(t->type, "flow")) {
		run->has_flow = true;
		return expand_table(run->expander, t, out, err) ? FILTER_FAIL : FILTER_DROP;
	}
	if (streq(t->type, "spe"))
		run->other_input =
			"SPE samples hold no path to list: show them with trace-sym | trace-fmt";
	else if (streq(t->type, "packet"))
		run->other_input = "packets hold no instructions: run cs-decode without --packets";
	return context_each_code(t, programs_learn, run->programs, err) ? FILTER_FAIL : FILTER_PASS;
}

static int end_capture(void *arg, struct writer *out, bool failed, struct error *err)
{
	struct run *run = arg;
	struct findings findings = { 0 };

	(void)failed;
	programs_report(run->programs, &findings);
	int status = report_conclude(out, &findings, NULL, false, err);

	findings_free(&findings);
	if (!run->has_flow && run->other_input)
		return error_set(err, "%s", run->other_input);
	return status ? status : programs_status(run->programs, err);
}

int main(int argc, char **argv)
{
	static const struct filter filter = {
		.needs_decoded = true,
		.table = take_table,
		.section_begin = begin_capture,
		.section_end = end_capture,
	};
	static struct image_options images;
	const struct opt opts[] = { IMAGE_OPTIONS(&images), OPT_END };
	char **files = opt_parse(argc, argv, opts, "[file ...]",
				 "Turn flow rows into a row for each executed instruction.");
	struct error err;
	struct run run = { .programs = programs_new(&images, &err) };
	struct disasm *disasm = run.programs ? disasm_new(&err) : NULL;
	int status = disasm ? EXIT_SUCCESS : tool_fail(&err);

	if (disasm) {
		run.expander = expander_new(run.programs, disasm);
		status = filter_run(files, &filter, &run);
		expander_free(run.expander);
		disasm_free(disasm);
	}
	if (run.programs)
		programs_free(run.programs);
	return status;
}
