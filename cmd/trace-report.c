/* trace-report: one HTML page about flow or spe rows. */
#include "base/text.h"
#include "capture/output_guard.h"
#include "export/report/report.h"
#include "expr/function_name.h"
#include "expr/table.h"
#include "files/output_file.h"
#include "tool/expr_options.h"
#include "tool/filter.h"
#include "tool/no_match.h"

#include <unistd.h>

struct run {
	struct report_options options;
	const char *output;
	struct expr_list where;
	struct no_match *no_match;
	struct name_search inside;
	struct output_file *file;
	struct report *report;
};

static int start(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;

	if (!(run->file = output_file_open(run->output, err)))
		return -1;
	run->report = report_new(stage->programs, &run->options, err);
	return run->report ? 0 : -1;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct run *run = stage->arg;
	const uint8_t *selected = NULL;

	if (run->options.where && input_row_type(t) & (ROWS_FLOW | ROWS_SPE)) {
		selected = expr_test_rows(run->options.where, t);
		no_match_see(run->no_match, t, selected);
	}
	return report_add(run->report, t, selected, err) ? FILTER_FAIL : FILTER_DROP;
}

static int end_section(struct stage *stage, struct error *err)
{
	return report_end_section(((struct run *)stage->arg)->report, &stage->findings, err);
}

static int check_matches(struct run *run, struct error *err)
{
	if (!report_has_rows(run->report))
		return error_set(err, "the input has no flow or spe rows to report on");
	expr_settle_or_exit(&run->where);
	if (run->no_match && no_match_status(run->no_match, err))
		return -1;
	return run->inside.wanted ? name_search_status(&run->inside, err) : 0;
}

/* After a failure of the input, what there is still goes out, and the page tells of it. */
static int finish(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	struct buf html = { 0 };

	if (stage->failure && !report_has_rows(run->report))
		return 0;
	bool failed = (!stage->failure && check_matches(run, err)) ||
		      report_write(run->report, &stage->findings, stage->failure, &html, err) ||
		      output_file_write(run->file, html.at, html.len, err);

	buf_free(&html);
	return failed ? -1 : 0;
}

static int commit(struct stage *stage, struct error *err)
{
	struct run *run = stage->arg;
	struct output_file *file = run->file;

	run->file = NULL;
	return output_file_commit(file, err);
}

static void add_option(struct buf *words, const char *name, const char *value)
{
	if (!value)
		return;
	buf_printf(words, "%s%s ", words->len ? " " : "", name);
	text_add_shell_word(words, value);
}

static char **read_options(struct run *run, int argc, char **argv, struct buf words[2])
{
	enum { WEIGHT_SAMPLES = CALL_WEIGHT_TIME + 1, WEIGHT_LATENCY };
	struct report_options *o = &run->options;
	const char *where = NULL;
	unsigned weight = 0;
	const struct opt opts[] = {
		OPT_STRING('o', "output", &run->output, "FILE", "write the page here"),
		OPT_FLAG(0, "no-source", &o->without_source,
			 "leave out source text and disassembly"),
		OPT_OPTIONAL("source", &o->source_folder, "DIR",
			     "look here first for source files"),
		OPT_STRING(0, "where", &where, "EXPR", "count only the rows for which this holds"),
		OPT_STRING(0, "in", &run->inside.wanted, "FUNC",
			   "count only what ran while this was on the stack, or samples in it"),
		OPT_CHOICE(0, "weight", &weight, "insns|cycles|time|samples|latency",
			   "what to sum"),
		OPT_STRING(0, "arguments", &o->arguments, "WORDS",
			   "how the page's commands are to name the input"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[file ...]\nWrite one HTML page about flow or spe rows.");

	o->source_folder = o->source_folder && *o->source_folder ? o->source_folder : NULL;
	o->calls.weight = weight < WEIGHT_SAMPLES ? weight : CALL_WEIGHT_INSNS;
	o->by_latency = weight == WEIGHT_LATENCY;
	o->calls.inside = run->inside.wanted ? &run->inside : NULL;
	if (where) {
		expr_parse_or_exit(&run->where, "where", where, EXPR_ONE);
		o->where = run->where.at[0];
		run->no_match = no_match_new(o->where);
	}
	add_option(&words[0], "--where", where);
	add_option(&words[0], "--in", run->inside.wanted);
	o->narrowing = buf_string(&words[0]);
	for (char **file = files; *file; file++) {
		buf_puts(&words[1], file == files ? "" : " ");
		text_add_shell_word(&words[1], *file);
	}
	if (!o->arguments)
		o->arguments = *files ? buf_string(&words[1]) : "CAPTURE";
	return files;
}

int main(int argc, char **argv)
{
	static const struct filter filter = {
		.output = FILTER_NO_STREAM,
		.code = &filter_programs,
		.takes = ROWS_FLOW | ROWS_SPE,
		.refuses = ROWS_CHUNK | ROWS_INSN,
		.refuses_alone = ~(unsigned)(ROWS_OTHER | ROWS_FLOW | ROWS_SPE),
		.drops_suspect = ROWS_FLOW,
		.start = start,
		.table = take_table,
		.section_end = end_section,
		.finish = finish,
		.commit = commit,
	};
	static struct run run = { .options.calls.max_depth = CALLS_DEPTH_USUAL };
	static struct buf words[2];
	char **files = read_options(&run, argc, argv, words);
	struct error err;

	if ((!run.output || streq(run.output, "-")) && isatty(STDOUT_FILENO))
		tool_usage_error("a report is for a browser: name a file with -o FILE.html");
	if (output_guard(run.output, files, &err))
		tool_usage_error("%s", err.text);
	int status = filter_loop(files, &filter, &run);

	report_free(run.report);
	output_file_abandon(run.file);
	return status;
}
