#include "narrowing.h"

#include "fields.h"
#include "recipes.h"

#include "base/text.h"
#include "tool/expr_options.h"
#include "tool/messages.h"

static void add_test(struct narrowing *n, const char *test)
{
	n->test = n->test ? word_printf("%s && %s", n->test, test) : test;
}

/* Seconds, as times are printed. The result is UNKNOWN for an empty text. */
static uint64_t nanoseconds(const char *text, const char *option)
{
	size_t whole = strspn(text, "0123456789"), decimals = 0;
	uint64_t ns;

	if (!*text)
		return UNKNOWN;
	if (text[whole] == '.')
		decimals = strspn(text + whole + 1, "0123456789");
	const char *digits =
		word_printf("%.*s%.*s%.*s", (int)whole, text, (int)decimals,
			    text + whole + !!decimals, 9 - (int)MIN(decimals, 9), "000000000");

	if (text[whole + (decimals ? decimals + 1 : 0)] || decimals > 9 ||
	    !text_to_u64(digits, &ns))
		tool_usage_error(
			"--time takes FROM,TO in seconds, such as 12.5,12.500300, not '%s'",
			option);
	return ns;
}

/* A row that has no time counts as the earliest, so that a window and its complement add up. */
static void add_window(struct narrowing *n)
{
	const char *comma = strchr(n->time, ',');

	if (!comma || streq(n->time, ","))
		tool_usage_error("--time takes FROM,TO, of which one may be empty, not '%s'",
				 n->time);
	const char *from = word_printf("%.*s", (int)(comma - n->time), n->time), *to = comma + 1;
	uint64_t first = nanoseconds(from, n->time), end = nanoseconds(to, n->time);

	if (*from && first >= end)
		tool_usage_error("--time %s is empty: FROM must come before TO", n->time);
	if (*from)
		add_test(n, word_printf("time >= %s%ss", *from == '.' ? "0" : "", from));
	if (*to)
		add_test(n, word_printf(*from ? "time < %s%ss" : "!(time >= %s%ss)",
					*to == '.' ? "0" : "", to));
	n->from = *from ? first : 0;
}

/* IDs may be separated by commas, but a name may hold one. */
static void add_choice(struct narrowing *n, const char *field, const struct string_list *values,
		       bool are_names)
{
	const char *list = NULL;

	VEC_EACH(value, values) {
		const char *item = are_names ? quoted(*value) : *value;

		if (!are_names &&
		    (item[strspn(item, "0123456789,")] || strstr(word_printf(",%s,", item), ",,")))
			tool_usage_error("--%s takes numbers, not '%s'", field, item);
		list = list ? word_printf("%s,%s", list, item) : item;
	}
	if (list)
		add_test(n,
			 word_printf(strchr(list, ',') ? "%s in (%s)" : "%s == %s", field, list));
}

void narrowing_settle(struct narrowing *n)
{
	struct expr_list parsed = { 0 };

	if (n->time)
		add_window(n);
	add_choice(n, "pid", &n->pids, false);
	add_choice(n, "tid", &n->tids, false);
	add_choice(n, "comm", &n->comms, true);
	if (!n->where)
		return;
	expr_parse_or_exit(&parsed, "where", n->where, EXPR_ONE);
	expr_list_free(&parsed);
	add_test(n, n->test ? word_printf("(%s)", n->where) : n->where);
}

/* Gives the rows the fields that the test reads. */
static void add_names(struct plan *plan, bool needs_sym)
{
	struct words fields = { 0 };

	fields_add(&fields, plan->request->narrowing.test);
	fields_add(&fields, needs_sym ? "sym" : NULL);
	if (plan->lists_insns && fields_have_any(&fields, WORD_LIST("pc", "text", "opcode")))
		ADD_WITH_IMAGES(plan, "cs-insn");
	add_names_for(plan, &fields);
}

struct words *narrow_in_stage(struct plan *plan, const char *const *command)
{
	const struct narrowing *n = &plan->request->narrowing;

	add_names(plan, false);
	struct words *stage = pipeline_add(&plan->work, command);

	if (n->test)
		WORDS_ADD(stage, "--where", n->test);
	if (n->inside)
		WORDS_ADD(stage, "--in", n->inside);
	return stage;
}

void narrow_rows(struct plan *plan)
{
	const struct request *r = plan->request;
	const struct narrowing *n = &r->narrowing;

	if (n->inside && r->kind == CAPTURE_CORESIGHT && !counts_pc_samples(r)) {
		words_add(narrow_in_stage(plan, WORD_LIST("cs-calls", "-f", "flow")),
			  r->given[OPTIONS_IMAGES].at);
		plan->needs_whole_flow = true;
		return;
	}
	add_names(plan, n->inside);
	if (n->test)
		plan_add_required(plan, n->test, NULL);
	if (n->inside)
		PIPELINE_ADD(&plan->work, "trace-filter", "--require",
			     word_printf("sym=%s", n->inside), in_function(n->inside));
	plan->skip_before = n->from;
}
