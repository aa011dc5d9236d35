/* cs-calls: follow the stacks through flow rows, and write them in one of several forms. */
#include "analysis/calls/selection.h"
#include "export/stack_formats.h"
#include "expr/function_name.h"
#include "expr/table.h"
#include "tool/expr_options.h"
#include "tool/filter.h"
#include "tool/no_match.h"

#include <unistd.h>

#define FORMAT(name, help) &stack_format_##name,
#define FORMAT_NAME(name, help) #name,
#define FORMAT_WORD(name, help) "|" #name
#define FORMAT_HELP(name, help) ", " help

static const struct stack_format *const formats[] = { STACK_FORMATS(FORMAT) };

struct run {
	const struct stack_format *format;
	struct calls_options options;
	struct stack_export export;
	struct call_selection selection;
	struct name_search function, inside;
	struct expr_list where;
	bool partial, merge, is_stream, selects_calls;

	struct no_match *no_match; /* for `where` */
	struct calls *calls;
	struct call_sink *sink, *format_sink; /* a selection may stand before the latter */
};

static int start(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	(void)err;
	run->export.rows = stage->out;
	run->export.programs = stage->programs;
	run->export.findings = &stage->findings;
	run->sink = run->format_sink = run->format->open(&run->export);
	if (run->selects_calls)
		run->sink = call_selection_open(&run->selection, run->sink);
	run->calls = calls_new(stage->programs, &run->options);
	return 0;
}

static int add_flow(struct run *run, struct table *t, struct error *err)
{
	const uint8_t *selected = run->where.len ? expr_test_rows(run->where.at[0], t) : NULL;

	if (selected)
		no_match_see(run->no_match, t, selected);
	if (run->format->keep_rows && run->format->keep_rows(run->format_sink, t, selected, err))
		return -1;
	return calls_add(run->calls, t, selected, err);
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *run = stage->arg;

	if (run->merge && streq(t->type, "finding"))
		calls_merge_report(run->calls, t);
	if (!run->merge && streq(t->type, "flow"))
		return add_flow(run, t, err) ? FILTER_FAIL : FILTER_DROP;
	if (run->merge ? streq(t->type, "stack") && run->format->merge(run->sink, t, err)
		       : calls_add(run->calls, t, NULL, err))
		return FILTER_FAIL;
	return run->is_stream ? FILTER_PASS : FILTER_DROP;
}

static int end_section(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	int status = calls_replay(run->calls, run->sink, err);

	if (!status && run->selects_calls)
		status = call_selection_status(run->sink, err);
	if (!status && run->format->write_rows)
		status = run->format->write_rows(run->format_sink, err);
	if (run->is_stream)
		calls_report(run->calls, &stage->findings);
	return status;
}

static int finish(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	bool has_other_rows = run->format->used_rows && run->format->used_rows(run->format_sink);

	run->sink->close(run->sink);
	run->sink = NULL;
	calls_report(run->calls, &stage->findings);
	/* The stage that merges prints them, with their totals. */
	VEC_EACH(f, &stage->findings.list)
		if (run->partial)
			f->print = FINDING_PRINT_NEVER;
	if (text_output_finish(run->export.text, err))
		return -1;
	if (!stage->failure && !run->partial && !has_other_rows && calls_lacked_insns(run->calls))
		return error_set(err, "the flow rows hold no instructions, and so no calls: "
				      "show them with trace-fmt");
	return 0;
}

/* Another job may have what this one lacks, so only a whole result fails for that. */
static int check_matches(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	expr_settle_or_exit(&run->where);
	if (run->function.wanted && name_search_status(&run->function, err))
		return -1;
	if (run->inside.wanted && name_search_status(&run->inside, err))
		return -1;
	return run->no_match ? no_match_status(run->no_match, err) : 0;
}

/* A plain number is in the units of the capture's clock. */
static void take_min_duration(struct run *run, const char *text)
{
	struct expr_list list = { 0 };

	expr_parse_or_exit(&list, "min-duration", text, EXPR_ONE);
	struct value v = list.at[0]->inputs.len ? value_absent() : expr_eval(list.at[0], NULL);

	if (v.kind != VALUE_UINT)
		tool_usage_error(
			"--min-duration takes a time such as 10us, or a whole number, not '%s'",
			text);
	run->selection.min_duration = v.u;
	run->options.needs_ns = strchr(text, 's');
	expr_list_free(&list);
}

static void check_options(struct run *run, const char *name)
{
	const struct stack_format *format = run->format;

	if (!run->options.max_depth || !run->export.count)
		tool_usage_error("--max-depth and --count must be 1 or more");
	if ((run->partial || run->merge) && !format->merge)
		tool_usage_error("only folded stacks can be merged");
	if (run->function.wanted ? format->function == FUNCTION_UNUSED
				 : format->function == FUNCTION_NEEDED)
		tool_usage_error("-f %s %s --of FUNC", name,
				 run->function.wanted ? "takes no" : "needs");
	if ((run->selection.min_duration || run->selection.last) && format->calls == CALLS_SUMMED)
		tool_usage_error("--min-duration and --last are for -f calls, timeline and trace");
	if (run->options.weight != CALL_WEIGHT_INSNS && format->needs_time && !format->by_line)
		tool_usage_error("--weight is not for -f %s, which goes by the clock", name);
	if (run->is_stream && !format->is_stream && !format->may_be_stream)
		tool_usage_error("-f %s has no rows", name);
	if (run->export.no_lines && !format->by_line)
		tool_usage_error("--no-lines is not for -f %s", name);
	if (format->is_binary)
		tool_refuse_terminal(NULL, "a binary profile");
}

static char **read_options(struct run *run, int argc, char **argv)
{
	static const char *const names[] = { STACK_FORMATS(FORMAT_NAME) };
	unsigned format = 0, counts_insns = 0, weight = 0;
	const char *where = NULL, *min_duration = NULL;
	const struct opt opts[] = {
		OPT_CHOICE('f', "format", &format, &STACK_FORMATS(FORMAT_WORD)[1],
			   &STACK_FORMATS(FORMAT_HELP)[2]),
		OPT_STRING(0, "of", &run->function.wanted, "FUNC",
			   "the function that the format is about"),
		OPT_UINT('c', "count", &run->export.count, UINT32_MAX,
			 "how many of its slowest calls (default 3)"),
		OPT_FLAG(0, "rows", &run->is_stream, "write those as rows"),
		OPT_STRING(0, "where", &where, "EXPR", "count only the rows for which this holds"),
		OPT_STRING(0, "in", &run->inside.wanted, "FUNC",
			   "count only what ran while this was on the stack"),
		OPT_CHOICE(0, "weight", &weight, "insns|cycles|time", "what to sum"),
		OPT_STRING(0, "min-duration", &min_duration, "TIME", "leave out shorter calls"),
		OPT_U64(0, "last", &run->selection.last, INT64_MAX,
			"show only the last N calls of each thread"),
		OPT_FLAG('i', "inlines", &run->options.inlines,
			 "give inlined functions frames of their own"),
		OPT_UINT('d', "max-depth", &run->options.max_depth, CALLS_DEPTH_MAX,
			 "show N frames of a stack (default 1024)"),
		OPT_CHOICE(0, "root", &run->export.root, "comm|thread|none",
			   "what a folded stack starts with (default comm)"),
		OPT_CHOICE(0, "clock", &counts_insns, "auto|insns",
			   "insns counts instructions even if there are timestamps or cycles"),
		OPT_FLAG(0, "by-name", &run->export.joins_binaries,
			 "make totals that may be summed by name alone"),
		OPT_FLAG(0, "absolute", &run->export.absolute, "do not start the timeline at zero"),
		OPT_FLAG(0, "no-lines", &run->export.no_lines,
			 "leave source lines out of a pprof profile"),
		OPT_FLAG(0, "partial", &run->partial,
			 "write folded stacks as a stream, for --merge"),
		OPT_FLAG(0, "merge", &run->merge, "add up the results of --partial"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\n"
				 "Follow the call stack of each thread through flow rows.");

	run->format =
		(run->partial || run->merge) && !format ? &stack_format_folded : formats[format];
	run->options.timed = run->format->needs_time && !counts_insns;
	run->options.straight = run->format->by_line && !run->export.no_lines;
	run->options.weight = weight;
	run->options.inside = run->inside.wanted ? &run->inside : NULL;
	run->export.function = run->function.wanted ? &run->function : NULL;
	if (min_duration)
		take_min_duration(run, min_duration);
	if (where) {
		expr_parse_or_exit(&run->where, "where", where, EXPR_ONE);
		run->no_match = no_match_new(run->where.at[0]);
	}
	check_options(run, names[format]);
	run->is_stream |= run->format->is_stream;
	run->selection.clips = run->format->calls == CALLS_CLIPPED;
	run->selects_calls = run->format->calls == CALLS_FORESEEN ||
			     (run->format->calls != CALLS_SUMMED &&
			      (where || run->inside.wanted || min_duration || run->selection.last));
	return files;
}

int main(int argc, char **argv)
{
	static struct text_output text;
	static struct run run = { .options.max_depth = CALLS_DEPTH_USUAL,
				  .export = { .text = &text, .count = 3 } };
	char **files = read_options(&run, argc, argv);

	text = text_output_to(STDOUT_FILENO, "standard output");
	run.export.terminal = terminal_of(STDOUT_FILENO);
	const struct filter filter = {
		.output = run.is_stream ? FILTER_SECTIONS
			  : run.partial ? FILTER_ONE_SECTION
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
		.commit = run.partial ? NULL : check_matches,
	};
	int status = filter_loop(files, &filter, &run);

	if (run.sink)
		run.sink->close(run.sink);
	if (run.calls)
		calls_free(run.calls);
	return status;
}
