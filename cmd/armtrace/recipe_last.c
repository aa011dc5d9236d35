/* armtrace last: the last instructions or samples of each thread. */
#include "recipes.h"

#include "tool/messages.h"

#include <limits.h>

/* Rows whose thread is unknown come first, and go by their CPU, or else by their trace ID. */
#define THREAD "coalesce(tid,-1),tid > 0 ? 0 : coalesce(cpu,id)"

/* While these do not change, a thread has stayed on its CPU. */
#define STAY "cpu,id,tid,fragment,kind in (\"trace-on\", \"gap\")"

enum { LAST_ROWS = 50, RANGES_FOR_A_LINE = 2000 };

static const char *before;
static bool shows_stack, shows_calls, shows_lines;

const struct opt last_options[] = {
	OPT_STRING(0, "before", &before, "FUNC", "end at the latest call of this function"),
	OPT_FLAG(0, "stack", &shows_stack, "show the backtrace there instead"),
	OPT_FLAG(0, "calls", &shows_calls, "show the last calls instead"),
	OPT_FLAG(0, "lines", &shows_lines, "show the last source lines instead"),
	OPT_END,
};

/* An expression for the rows that enter the function, or are samples in it. */
static const char *entry_of(const char *function, enum capture_trace kind)
{
	return word_printf(
		"%s%s", in_function(function),
		kind == CAPTURE_SPE ? "" : " && sym_off == 0 && (has(pc) || kind == \"range\")");
}

/* Until names and instructions are added, each capture must keep the files that it came with. */
static struct words *keep_last(struct plan *plan, const char *per, unsigned count)
{
	return PIPELINE_ADD(&plan->work, "trace-filter", "--each-section", "--per", per, "--last",
			    word_printf("%u", count));
}

static void keep_before(struct plan *plan, unsigned count)
{
	WORDS_ADD(keep_last(plan, THREAD, 1), "-B", word_printf("%u", count - 1),
		  entry_of(before, plan->request->kind));
}

/*
 * Spares the sort all rows that cannot be among those before a thread's last entry. They are either
 * in the same stay on a CPU as that entry, or at the end of an earlier stay.
 */
static void keep_candidates(struct plan *plan, unsigned count)
{
	WORDS_ADD(keep_last(plan, STAY, 1), "--each-run", "--keep-end", "--require",
		  word_printf("sym=%s", before), "-B", word_printf("%u", count),
		  entry_of(before, CAPTURE_CORESIGHT));
}

/*
 * Flow rows come fragment by fragment, and those of several CPUs overlap in time. Where rows have
 * neither time nor ticks, the order of the fragments is the best that is known. Ranges are cut down
 * before cs-insn, so that it need not disassemble the whole trace.
 */
static void add_instructions(struct plan *plan, unsigned count)
{
	if (before) {
		/* A function may be entered without a branch. */
		ADD_WITH_IMAGES(plan, "trace-sym", "--no-lines", "--split", "sym");
		keep_candidates(plan, count);
	} else {
		keep_last(plan, "cpu,id,tid", count);
		PIPELINE_ADD(&plan->work, "trace-sort", "--each-section", "--by", "fragment");
	}
	PIPELINE_ADD(&plan->work, "trace-sort", "--each-section", "--carry", "--by", "time,ts");
	if (before) {
		keep_before(plan, count);
	} else {
		/* A trace-on comes before its thread is named. It belongs only ahead of rows that
		 * name none. */
		PIPELINE_ADD(&plan->work, "trace-filter", "--per", THREAD, "-B", "1",
			     "has(tid) || kind != \"trace-on\"");
	}
	ADD_WITH_IMAGES(plan, "cs-insn");
}

static void add_stacks(struct plan *plan, const struct request *r, unsigned count)
{
	struct words *calls = add_calls(plan, shows_stack     ? "backtrace"
					      : wants_rows(r) ? "calls"
							      : "trace");

	if (before)
		WORDS_ADD(calls, "--of", before);
	if (shows_calls)
		WORDS_ADD(calls, "--last", word_printf("%u", count));
	if (shows_stack || wants_rows(r))
		plan->ending = ENDS_IN_ROWS;
}

/* To find the lines of a whole trace would take ten times as long as to decode it. */
static void add_lines(struct plan *plan, unsigned count)
{
	keep_last(plan, "cpu,id,tid", MIN(count, UINT_MAX / RANGES_FOR_A_LINE) * RANGES_FOR_A_LINE);
	add_symbols(plan);
	WORDS_ADD(pipeline_last(&plan->work), "--split", "line");
	WORDS_ADD(keep_last(plan, "cpu,id,tid", count), "--uniq", "cpu,id,tid,file,line",
		  "has(line)");
	PIPELINE_ADD(&plan->work, "trace-sort", "--each-section", "--by", "fragment");
	PIPELINE_ADD(&plan->work, "trace-sort", "--each-section", "--carry", "--by", "time,ts");
	keep_last(plan, THREAD, count);
	plan->shown_fields = plan->request->source ? "comm,tid,time,sym,line,source_text"
						   : "comm,tid,time,sym,line";
}

static void check_usage(const struct request *r)
{
	int views = shows_stack + shows_calls + shows_lines;

	if (views > 1)
		tool_usage_error("--stack, --calls and --lines exclude each other");
	if (views && r->kind == CAPTURE_SPE)
		tool_usage_error("--stack, --calls and --lines need CoreSight trace");
	if (before && (shows_calls || shows_lines))
		tool_usage_error("--before is not for --calls and --lines: use --time");
}

static void add_rows(struct plan *plan, const struct request *r, unsigned count)
{
	if (r->kind == CAPTURE_CORESIGHT)
		add_instructions(plan, count);
	if (before) {
		add_symbols(plan);
		keep_before(plan, count);
		if (r->kind == CAPTURE_SPE)
			WORDS_ADD(pipeline_last(&plan->work), "--require",
				  word_printf("sym=%s", before));
	} else {
		keep_last(plan, THREAD, count);
		add_symbols(plan);
	}
}

void recipe_last(struct plan *plan, const struct request *r)
{
	unsigned count = r->count ? r->count : LAST_ROWS;

	check_usage(r);
	if (shows_stack || shows_calls) {
		add_stacks(plan, r, count);
		return;
	}
	plan->lists_insns = r->kind == CAPTURE_CORESIGHT && !shows_lines;
	narrow_rows(plan);
	if (shows_lines)
		add_lines(plan, count);
	else
		add_rows(plan, r, count);
}
