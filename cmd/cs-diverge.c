/* cs-diverge: find where two runs part. */
#include "export/divergence.h"
#include "export/text_output.h"
#include "expr/function_name.h"
#include "tool/filter.h"

#include <unistd.h>

struct run {
	bool writes_rows;
	const char *source;
	struct name_search inside;

	struct stage *stage;
	struct calls *calls;
	struct call_sink *sink;
	struct text_output text;
	struct terminal terminal;
};

static void show(void *arg, const struct divergence *d)
{
	struct run *run = arg;

	if (run->writes_rows)
		divergence_write_row(run->stage->out, d);
	else
		divergence_add_text(&run->text.text, d, run->source, &run->terminal);
}

static int start(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	const struct calls_options options = { .straight = true,
					       .max_depth = CALLS_DEPTH_MAX,
					       .inside = run->inside.wanted ? &run->inside : NULL };

	(void)err;
	run->stage = stage;
	run->sink = diverge_open(show, run);
	run->calls = calls_new(stage->programs, &options);
	return 0;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	if (calls_add(((struct run *)stage->arg)->calls, t, NULL, err))
		return FILTER_FAIL;
	return stage->out && streq(t->type, "finding") ? FILTER_PASS : FILTER_DROP;
}

/* A run that was cut short would seem to end before the other. */
static int end_section(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	return stage->failure ? 0 : calls_replay(run->calls, run->sink, err);
}

static int finish(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	struct diverge_totals totals;

	if (stage->failure)
		return 0;
	if (diverge_totals(run->sink, &totals, err) ||
	    (run->inside.wanted && name_search_status(&run->inside, err)))
		return -1;
	if (totals.captures != 2)
		return error_set(
			err,
			"the input has instructions of %u captures, but must have those of two",
			totals.captures);
	for (int side = 0; side < 2; side++)
		if (totals.unpaired[side])
			findings_raise(&stage->findings, &FINDING_UNCOMPARED, side ? "B" : "A",
				       totals.unpaired[side], UNKNOWN,
				       "%s has %" PRIu64 " more thread%s than the other run",
				       side ? "B" : "A", totals.unpaired[side],
				       totals.unpaired[side] == 1 ? "" : "s");
	if (totals.uncompared)
		findings_raise(&stage->findings, &FINDING_UNCOMPARED, "gaps", totals.uncompared,
			       UNKNOWN,
			       "%" PRIu64 " instructions ran where the other trace has a gap",
			       totals.uncompared);
	if (!run->writes_rows)
		divergence_add_summary(&run->text.text, &totals);
	else if (!totals.parted)
		divergence_write_header(stage->out);
	return text_output_finish(&run->text, err);
}

int main(int argc, char **argv)
{
	static struct run run;
	const struct opt opts[] = {
		OPT_FLAG(0, "rows", &run.writes_rows,
			 "write a row for each pair of threads that part"),
		OPT_STRING(0, "in", &run.inside.wanted, "FUNC",
			   "compare only what ran while this was on the stack"),
		OPT_STRING(0, "source", &run.source, "DIR", "look here first for source files"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[a [b]]\nFind the last instruction that two runs share.");
	const struct filter filter = {
		.output = run.writes_rows ? FILTER_ONE_SECTION : FILTER_NO_STREAM,
		.code = &filter_programs,
		.takes = ROWS_FLOW,
		.refuses = ROWS_CHUNK | ROWS_INSN,
		.refuses_alone = ~(unsigned)(ROWS_OTHER | ROWS_FLOW),
		.drops_suspect = ROWS_FLOW,
		.start = start,
		.table = take_table,
		.section_end = end_section,
		.finish = finish,
	};

	run.text = text_output_to(STDOUT_FILENO, "standard output");
	run.terminal = terminal_of(STDOUT_FILENO);
	int status = filter_loop(files, &filter, &run);

	if (run.sink) {
		run.sink->close(run.sink);
		calls_free(run.calls);
	}
	return status;
}
