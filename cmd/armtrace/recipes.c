#include "recipes.h"

#include "expr/expr.h"

#define ROW_FORMATS "text csv tsv jsonl"
#define LINE_FIELDS "file", "line", "inlined", "inlined_at"
#define TABLE_OPTIONS (TAKES(COUNT) | TAKES(BY) | TAKES(JOBS) | TAKES(SHARDS))
#define PROFILE_OPTIONS (TAKES(PROFILE) | TAKES(JOBS) | TAKES(SHARDS))

enum { TABLE_ROWS = 20 };

const struct recipe recipes[] = {
#define RECIPE(name, operands, needs, formats, takes, options, help) \
	{ #name, operands, CAPTURE_##needs, formats, takes, options, help, recipe_##name },
#include "recipes.def"
	{ 0 },
};

struct words *add_with_images(struct plan *plan, const char *const *command)
{
	return words_add(pipeline_add(&plan->work, command),
			 plan->request->given[OPTIONS_IMAGES].at);
}

const char *quoted(const char *text)
{
	struct buf escaped = { 0 };

	for (const char *c = text; *c; c++)
		buf_printf(&escaped, "%s%c", strchr("\\\"", *c) ? "\\" : "", *c);
	const char *constant = word_printf("\"%s\"", buf_string(&escaped));

	buf_free(&escaped);
	return constant;
}

const char *in_function(const char *function)
{
	return word_printf("is_function(sym, %s)", quoted(function));
}

void add_symbols(struct plan *plan)
{
	words_add(ADD_WITH_IMAGES(plan, "trace-sym"), plan->request->given[OPTIONS_SOURCE].at);
}

/* Whether the keys read any of these fields. */
static bool keys_use(const char *keys, const char *const *fields)
{
	struct expr_list list = { 0 };
	struct expr_error ignored; /* trace-stat will tell of it */
	bool uses = false;

	if (expr_parse(&list, keys, EXPR_COLUMNS, &ignored))
		expr_list_free(&list);
	VEC_EACH(key, &list)
		VEC_EACH(input, &(*key)->inputs)
			for (const char *const *field = fields; *field; field++)
				uses |= streq(input->name, *field);
	expr_list_free(&list);
	return uses;
}

/* Names must hold for all of a range. Other keys, such as `start` and `branch`, want it whole. */
static void add_split(const struct plan *plan, struct words *sym, const char *keys)
{
	if (plan->request->kind != CAPTURE_CORESIGHT)
		return;
	if (keys_use(keys, WORD_LIST(LINE_FIELDS)))
		WORDS_ADD(sym, "--split", "line");
	else if (keys_use(keys, WORD_LIST("sym")))
		WORDS_ADD(sym, "--split", "sym");
}

const char *table_rows(const struct request *r)
{
	return word_printf("%u", r->count ? r->count : TABLE_ROWS);
}

void add_table(struct plan *plan, const struct table_query *query)
{
	const struct request *r = plan->request;
	const char *keys = r->by ? r->by : query->keys;

	if (query->filter)
		PIPELINE_ADD(&plan->work, "trace-filter", query->filter);
	if (!query->no_lines || keys_use(keys, WORD_LIST(LINE_FIELDS)))
		add_split(plan, ADD_WITH_IMAGES(plan, "trace-sym"), keys);
	else if (keys_use(keys, WORD_LIST("sym", "sym_off", "data_sym", "data_sym_off")))
		add_split(plan, ADD_WITH_IMAGES(plan, "trace-sym", "--no-lines"), keys);
	struct words *stat = PIPELINE_ADD(&plan->work, "trace-stat", "--only", "--by", keys,
					  "--agg", query->aggregates);

	/* A thread ID or a data address means something only within its capture. */
	if (query->by_capture || keys_use(keys, WORD_LIST("pid", "tid", "va", "pa")))
		WORDS_ADD(stat, "--per", "capture");
	/* A sample stands for a period's worth of operations, and captures may differ in that. */
	if (r->kind == CAPTURE_SPE)
		WORDS_ADD(stat, "--weight", "period");
	if (query->order)
		WORDS_ADD(stat, "--sort", query->order);
	if (query->having)
		WORDS_ADD(stat, "--having", query->having);
	plan->decoding = DECODE_UNORDERED;
	plan->less_flow = "--count";
	if (query->all_rows)
		return;
	WORDS_ADD(stat, "--top", table_rows(r));
	WORDS_ADD(&plan->merge, "trace-stat", "--merge");
}

void add_calls(struct plan *plan, const char *format)
{
	const struct words *given = plan->request->given;
	struct words *calls = PIPELINE_ADD(&plan->work, "cs-calls", "-f", format);

	words_add(calls, given[OPTIONS_INLINES].at);
	words_add(calls, given[OPTIONS_IMAGES].at);
	plan->less_flow = "--omit-targets";
	plan->ending = ENDS_IN_TEXT;
}

void add_profile(struct plan *plan, const char *format)
{
	const struct words *given = plan->request->given;
	struct words *prof = PIPELINE_ADD(&plan->work, "trace-prof", "-f", format);

	words_add(prof, given[OPTIONS_PROFILE].at);
	words_add(prof, given[OPTIONS_IMAGES].at);
	WORDS_ADD(words_add(&plan->merge, prof->at), "--merge");
	plan->decoding = DECODE_UNORDERED;
	plan->less_flow = "--count=path";
	plan->ending = ENDS_IN_FILES;
}
