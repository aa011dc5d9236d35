/* trace-filter: keep the rows for which an expression is true, and those around them. */
#include "repeats.h"
#include "required.h"
#include "window.h"

#include "expr/table.h"
#include "tool/expr_options.h"
#include "tool/filter.h"
#include "tool/no_match.h"

#include <unistd.h>

struct selection {
	struct expr_list test;
	bool read_all, wrote_header, breaks_window;
	struct required required;
	struct no_match *no_match; /* or NULL */
	const char *advice;	   /* for when it fails */
	struct repeats repeats;
	struct window *window;
	struct expr_watch *watch;
};

/* In case no row is kept: a table of none, which still tells of the columns. */
static void write_header(const struct table *t, struct writer *out)
{
	const char *names[COUNT_OF(t->fields)];

	for (unsigned i = 0; i < t->field_count; i++)
		names[i] = t->fields[i].name;
	/* The first field is the type. */
	writer_header(out, t->type, names + 1, t->field_count - 1);
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct selection *s = stage->arg;
	int wanted = expr_watch_table(s->watch, t, err);

	if (wanted <= 0)
		return wanted ? FILTER_FAIL : FILTER_PASS;
	required_see(&s->required, t);
	if (window_is_done(s->window))
		return FILTER_DROP;
	uint8_t *matches = expr_test_rows(s->test.at[0], t);

	if (s->no_match)
		no_match_see(s->no_match, t, matches);
	if (s->repeats.keys.len)
		repeats_drop(&s->repeats, t, matches);
	if (!s->wrote_header && !memchr(matches, 1, t->rows)) {
		write_header(t, stage->out);
		s->wrote_header = true;
	}
	if (window_table(s->window, t, matches, stage->out, err))
		return FILTER_FAIL;
	return window_is_done(s->window) && !s->read_all && !tool_strict ? FILTER_STOP
									 : FILTER_DROP;
}

static void begin_section(struct stage *stage)
{
	struct selection *s = stage->arg;

	repeats_break(&s->repeats);
	if (s->breaks_window)
		window_break(s->window);
}

static int finish(struct stage *stage, struct error *err)
{
	return window_finish(((struct selection *)stage->arg)->window, stage->out, err);
}

static int settle(struct stage *stage, struct error *err)
{
	struct selection *s = stage->arg;

	expr_watch_settle(s->watch);
	if (required_status(&s->required, err))
		return -1;
	if (!s->no_match || !no_match_status(s->no_match, err))
		return 0;
	struct error reason = *err;

	return *s->advice ? error_set(err, "%s %s", reason.text, s->advice) : -1;
}

/* `trace-filter --last 5 saved.trace` is an easy mistake, and may even parse. */
static void refuse_file_as_expression(char **operands)
{
	if (operands[0] && !operands[1] && strpbrk(operands[0], "./") && !access(operands[0], F_OK))
		tool_usage_error(
			"the expression comes before the files; for all rows, write: true %s",
			operands[0]);
}

int main(int argc, char **argv)
{
	struct filter filter = { .section_begin = begin_section,
				 .table = take_table,
				 .commit = settle };
	static struct selection s; /* lasts until the exit */
	struct window_options w = { .first = WINDOW_ALL, .last = WINDOW_ALL };
	const char *type = NULL, *required = NULL;
	bool each_section = false;
	static struct string_list per, uniq;
	static struct expr_list all;
	uint64_t before = WINDOW_ALL, after = WINDOW_ALL, around = WINDOW_ALL;
	const struct opt opts[] = {
		OPT_STRING('t', "type", &type, "TYPE", "filter these rows (default: all data)"),
		OPT_U64('B', "before", &before, INT64_MAX, "keep N rows before each match too"),
		OPT_U64('A', "after", &after, INT64_MAX, "keep N rows after each match too"),
		OPT_U64('C', "around", &around, INT64_MAX, "both of these"),
		OPT_U64(0, "first", &w.first, INT64_MAX,
			"keep the first N matches, and stop reading"),
		OPT_U64(0, "last", &w.last, INT64_MAX, "keep the last N matches"),
		OPT_LIST(0, "per", &per, "EXPR,...",
			 "count all these apart for each value, such as cpu"),
		OPT_FLAG(0, "each-section", &each_section, "and for each section, or capture"),
		OPT_FLAG(0, "each-run", &w.each_run,
			 "with --last: and for each run of rows that agree on --per"),
		OPT_FLAG(0, "keep-end", &w.keep_end,
			 "with --last: keep the -B rows before the end too"),
		OPT_LIST(0, "uniq", &uniq, "EXPR,...",
			 "leave out a match that agrees on these with the one before"),
		OPT_STRING(0, "require", &required, "FIELD=TEXT", "fail unless some row has this"),
		OPT_OPTIONAL("must-match", &s.advice, "ADVICE",
			     "fail if no row matches, and say what the rows have"),
		OPT_FLAG(0, "read-all", &s.read_all, "read on to the end after --first"),
		OPT_END,
	};
	char **operands =
		opt_parse(argc, argv, opts,
			  "[expression [file ...]]\n"
			  "Keeps the rows for which the expression is true. See armtrace-expr(7).");

	if (!operands[0] && w.first == WINDOW_ALL && w.last == WINDOW_ALL && !uniq.len)
		tool_usage_error("give an expression, --first or --last");
	if ((w.each_run || w.keep_end) && (w.last == WINDOW_ALL || !w.last))
		tool_usage_error("--each-run and --keep-end need --last, with 1 or more");
	refuse_file_as_expression(operands);
	if (required && !required_init(&s.required, required))
		tool_usage_error("--require takes FIELD=TEXT, not '%s'", required);
	s.read_all |= each_section || required;
	if (each_section) {
		filter.section_end = finish;
	} else if (w.last != WINDOW_ALL) {
		filter.output = FILTER_ONE_SECTION;
		filter.finish = finish;
	} else {
		s.breaks_window = true;
	}
	around = around == WINDOW_ALL ? 0 : around;
	w.before = before == WINDOW_ALL ? around : before;
	w.after = after == WINDOW_ALL ? around : after;
	expr_parse_or_exit(&s.test, NULL, operands[0] ? operands[0] : "true", EXPR_ONE);
	for (size_t i = 0; i < per.len; i++)
		expr_parse_or_exit(&w.per, "per", per.at[i], EXPR_COLUMNS);
	VEC_EACH(key, &uniq)
		expr_parse_or_exit(&s.repeats.keys, "uniq", *key, EXPR_COLUMNS);
	VEC_PUSH(&all, s.test.at[0]);
	VEC_EACH(key, &s.repeats.keys)
		VEC_PUSH(&all, *key);
	VEC_EACH(key, &w.per)
		VEC_PUSH(&all, *key);
	s.watch = expr_watch_new(type, &all, filter.output == FILTER_ONE_SECTION);
	s.window = window_new(&w);
	s.no_match = s.advice ? no_match_new(s.test.at[0]) : NULL;

	int status = filter_loop(operands + !!operands[0], &filter, &s);

	expr_watch_end(s.watch);
	return status;
}
