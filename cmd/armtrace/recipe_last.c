/* armtrace last: the last instructions or samples of each thread. */
#include "recipes.h"

/* Rows whose thread is unknown go by their CPU, or else by their trace ID. */
#define THREAD "capture,tid,tid > 0 ? 0 : coalesce(cpu,id)"

enum { LAST_ROWS = 50 };

/* An expression for the rows that enter the function, or are samples in it. */
static const char *entry_of(const char *function, enum capture_trace kind)
{
	struct buf name = { 0 };

	for (const char *c = function; *c; c++)
		buf_printf(&name, "%s%c", strchr("\\\"", *c) ? "\\" : "", *c);
	const char *match = word_printf(
		"sym == \"%s\"%s", buf_string(&name),
		kind == CAPTURE_SPE ? "" : " && sym_off == 0 && (has(pc) || kind == \"range\")");

	buf_free(&name);
	return match;
}

static void keep_before(struct plan *plan, const char *match, unsigned count)
{
	add_symbols(plan);
	PIPELINE_ADD(&plan->work, "trace-filter", "--per", THREAD, "--last", "1", "-B",
		     word_printf("%u", count - 1), match);
}

/* Ranges are cut down before cs-insn, so that it need not disassemble the whole trace. */
void recipe_last(struct plan *plan, const struct request *r)
{
	unsigned count = r->count ? r->count : LAST_ROWS;
	const char *rows = word_printf("%u", count);

	if (!r->before)
		PIPELINE_ADD(&plan->work, "trace-filter", "--per", "cpu,id,tid", "--last", rows);
	PIPELINE_ADD(&plan->work, "trace-sort", "--by", THREAD ",time");
	if (r->kind == CAPTURE_CORESIGHT) {
		if (r->before)
			keep_before(plan, entry_of(r->before, r->kind), count);
		ADD_WITH_IMAGES(plan, "cs-insn");
	}
	if (r->before) {
		keep_before(plan, entry_of(r->before, r->kind), count);
	} else {
		PIPELINE_ADD(&plan->work, "trace-filter", "--per", THREAD, "--last", rows);
		add_symbols(plan);
	}
}
