/* cs-calls: turn flow rows into calls, folded stacks or a timeline. */
#include "export/stack_formats.h"
#include "tool/filter.h"

#include <unistd.h>

#define FORMAT(name, help) &stack_format_##name,
#define FORMAT_WORD(name, help) "|" #name
#define FORMAT_HELP(name, help) ", " help

static const struct stack_format *const formats[] = { STACK_FORMATS(FORMAT) };

struct run {
	const struct stack_format *format;
	struct calls_options options;
	struct stack_export export;
	bool partial, merge;

	struct calls *calls;
	struct call_sink *sink;
};

static int start(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	(void)err;
	run->export.rows = stage->out;
	run->sink = run->format->open(&run->export);
	run->calls = calls_new(stage->programs, &run->options);
	return 0;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *run = stage->arg;

	if (run->merge && streq(t->type, "finding"))
		calls_merge_report(run->calls, t);
	if (run->merge ? streq(t->type, "stack") && run->format->merge(run->sink, t, err)
		       : calls_add(run->calls, t, err))
		return FILTER_FAIL;
	return run->format->is_stream && !streq(t->type, "flow") ? FILTER_PASS : FILTER_DROP;
}

static int end_section(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	int status = calls_replay(run->calls, run->sink, err);

	if (run->format->is_stream)
		calls_report(run->calls, &stage->findings);
	return status;
}

static int finish(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	run->sink->close(run->sink);
	run->sink = NULL;
	calls_report(run->calls, &stage->findings);
	/* The stage that merges prints them, with their totals. */
	VEC_EACH(f, &stage->findings.list)
		if (run->partial)
			f->print = FINDING_PRINT_NEVER;
	if (text_output_finish(run->export.text, err))
		return -1;
	if (!stage->failure && !run->partial && calls_lacked_insns(run->calls))
		return error_set(err, "the flow rows hold no instructions, and so no calls: "
				      "show them with trace-fmt");
	return 0;
}

int main(int argc, char **argv)
{
	struct text_output text = text_output_to(STDOUT_FILENO, "standard output");
	struct run run = { .options.max_depth = 1024, .export.text = &text };
	unsigned format = 0, counts_insns = 0;
	const struct opt opts[] = {
		OPT_CHOICE('f', "format", &format, &STACK_FORMATS(FORMAT_WORD)[1],
			   &STACK_FORMATS(FORMAT_HELP)[2]),
		OPT_FLAG('i', "inlines", &run.options.inlines,
			 "give inlined functions frames of their own"),
		OPT_UINT('d', "max-depth", &run.options.max_depth, CALLS_DEPTH_MAX,
			 "show N frames of a stack (default 1024)"),
		OPT_CHOICE(0, "root", &run.export.root, "comm|thread|none",
			   "what a folded stack starts with (default comm)"),
		OPT_CHOICE(0, "clock", &counts_insns, "auto|insns",
			   "insns counts instructions even if there are timestamps"),
		OPT_FLAG(0, "absolute", &run.export.absolute, "do not start the timeline at zero"),
		OPT_FLAG(0, "partial", &run.partial,
			 "write folded stacks as a stream, for --merge"),
		OPT_FLAG(0, "merge", &run.merge, "add up the results of --partial"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Follow the call stack of each thread through flow rows.");
	bool in_parts = run.partial || run.merge;

	run.format = in_parts && !format ? &stack_format_folded : formats[format];
	run.options.timed = run.format->needs_time && !counts_insns;
	if (!run.options.max_depth)
		tool_usage_error("--max-depth must be 1 or more");
	if (in_parts && !run.format->merge)
		tool_usage_error("only folded stacks can be merged");
	const struct filter filter = {
		.output = run.format->is_stream ? FILTER_SECTIONS
			  : run.partial		? FILTER_ONE_SECTION
						: FILTER_NO_STREAM,
		.code = &filter_programs,
		.takes = run.merge ? ROWS_STACK : ROWS_FLOW,
		/* cs-insn leaves some flow rows, but none of the ranges. */
		.refuses = ROWS_CHUNK | (run.merge ? ROWS_FLOW : ROWS_INSN),
		.refuses_alone = ~(unsigned)(ROWS_OTHER | (run.merge ? ROWS_STACK : ROWS_FLOW)),
		.drops_suspect = ROWS_FLOW,
		.partial = run.partial,
		.merge = run.merge,
		.start = start,
		.table = take_table,
		.section_end = end_section,
		.finish = finish,
	};
	int status = filter_loop(files, &filter, &run);

	if (run.sink)
		run.sink->close(run.sink);
	if (run.calls)
		calls_free(run.calls);
	return status;
}
