/* armtrace last: the last instructions or samples of each thread. */
#include "recipes.h"

/* Rows whose thread is unknown come first, and go by their CPU, or else by their trace ID. */
#define THREAD "coalesce(tid,-1),tid > 0 ? 0 : coalesce(cpu,id)"

enum { LAST_ROWS = 50 };

static const char *before;

const struct opt last_options[] = {
	OPT_STRING(0, "before", &before, "FUNC", "end at the latest call of this function"),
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
	const struct request *r = plan->request;

	WORDS_ADD(keep_last(plan, THREAD, 1), "--require", word_printf("sym=%s", before), "-B",
		  word_printf("%u", count - 1), entry_of(before, r->kind));
}

/*
 * Flow rows come fragment by fragment, and those of several CPUs overlap in time. Where rows have
 * neither time nor ticks, the order of the fragments is the best that is known. Ranges are cut down
 * before cs-insn, so that it need not disassemble the whole trace.
 */
static void add_instructions(struct plan *plan, unsigned count)
{
	if (!before) {
		keep_last(plan, "cpu,id,tid", count);
		PIPELINE_ADD(&plan->work, "trace-sort", "--each-section", "--by", "fragment");
	}
	PIPELINE_ADD(&plan->work, "trace-sort", "--each-section", "--carry", "--by", "time,ts");
	if (before) {
		/* A function may be entered without a branch. */
		ADD_WITH_IMAGES(plan, "trace-sym", "--split", "sym");
		keep_before(plan, count);
	} else {
		/* A trace-on comes before its thread is named. It belongs only ahead of rows that
		 * name none. */
		PIPELINE_ADD(&plan->work, "trace-filter", "--per", THREAD, "-B", "1",
			     "has(tid) || kind != \"trace-on\"");
	}
	ADD_WITH_IMAGES(plan, "cs-insn");
}

void recipe_last(struct plan *plan, const struct request *r)
{
	unsigned count = r->count ? r->count : LAST_ROWS;

	if (r->kind == CAPTURE_CORESIGHT)
		add_instructions(plan, count);
	if (before) {
		add_symbols(plan);
		keep_before(plan, count);
	} else {
		keep_last(plan, THREAD, count);
		add_symbols(plan);
	}
}
