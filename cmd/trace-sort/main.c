/* trace-sort: put rows in the order of time, or of any keys. */
#include "sorter.h"

#include "tool/expr_options.h"
#include "tool/filter.h"

enum { DEFAULT_MIB = 48, MAX_MIB = 1 << 20 };

struct sort_run {
	struct sorter *sorter;
	struct expr_watch *watch;
};

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct sort_run *s = stage->arg;
	int wanted = expr_watch_table(s->watch, t, err);

	if (wanted <= 0)
		return wanted ? FILTER_FAIL : FILTER_PASS;
	return sorter_add(s->sorter, t, err) ? FILTER_FAIL : FILTER_DROP;
}

static int finish(struct stage *stage, struct error *err)
{
	struct sort_run *s = stage->arg;

	if (!stage->failure)
		expr_watch_settle(s->watch);
	return sorter_finish(s->sorter, stage->out, err);
}

int main(int argc, char **argv)
{
	static const struct filter as_one = { .output = FILTER_ONE_SECTION,
					      .table = take_table,
					      .finish = finish };
	static const struct filter apart = { .table = take_table, .section_end = finish };
	static struct sort_run s; /* lasts until the exit */
	static struct expr_list keys;
	static struct string_list by;
	const char *type = NULL;
	unsigned mib = DEFAULT_MIB;
	bool reverse = false, carry = false, each_section = false;
	const struct opt opts[] = {
		OPT_STRING('t', "type", &type, "TYPE", "sort these rows (default: all data)"),
		OPT_LIST('b', "by", &by, "[-]EXPR,...",
			 "the keys, with - for falling (default: time)"),
		OPT_FLAG('r', "reverse", &reverse, "turn each key's direction"),
		OPT_FLAG(0, "carry", &carry,
			 "give a row that lacks a time the latest one before it"),
		OPT_FLAG(0, "each-section", &each_section, "sort each section, or capture, apart"),
		OPT_UINT(0, "memory", &mib, MAX_MIB,
			 "MiB of rows to hold before using TMPDIR (default: 48)"),
		OPT_END,
	};
	char **files =
		opt_parse(argc, argv, opts,
			  "[file ...]\n"
			  "Sorts the rows of all inputs, stably. For keys, see armtrace-expr(7).");

	for (size_t i = 0; i < MAX(by.len, 1); i++)
		expr_parse_or_exit(&keys, "by", by.len ? by.at[i] : "time", EXPR_SORT_KEYS);
	VEC_EACH(key, &keys)
		(*key)->descending ^= reverse;
	s.sorter = sorter_new(&keys, (size_t)mib << 20, carry);
	s.watch = expr_watch_new(type, &keys, !each_section);
	int status = filter_loop(files, each_section ? &apart : &as_one, &s);
	uint64_t rows, timeless = sorter_keyless_rows(s.sorter, &rows);

	if (!by.len && timeless)
		tool_warn("%" PRIu64 " of %" PRIu64
			  " rows have no time, and come last in their old order",
			  timeless, rows);
	expr_watch_end(s.watch);
	return status;
}
