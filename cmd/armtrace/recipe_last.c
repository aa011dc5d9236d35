/* armtrace last: the last instructions or samples of each thread. */
#include "recipes.h"

/* Rows whose thread is unknown come first, and go by their CPU, or else by their trace ID. */
#define THREAD "coalesce(tid,-1),tid > 0 ? 0 : coalesce(cpu,id)"

/* While these do not change, a thread has stayed on its CPU. */
#define STAY "cpu,id,tid,fragment,kind in (\"trace-on\", \"gap\")"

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

void recipe_last(struct plan *plan, const struct request *r)
{
	unsigned count = r->count ? r->count : LAST_ROWS;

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
