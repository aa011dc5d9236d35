#include "recipes.h"

#include "fields.h"

#include "base/buf.h"
#include "spe/fields.h"
#include "tool/messages.h"

#include <strings.h>

#define ROW_FORMATS "text csv tsv jsonl"
#define TABLE_OPTIONS (TAKES(NARROWING) | TAKES(COUNT) | TAKES(BY) | TAKES(JOBS) | TAKES(SHARDS))
#define COST_OPTIONS (TAKES(WEIGHT) | COUNTS_PC_SAMPLES)
#define STACK_OPTIONS (TAKES(NARROWING) | TAKES(INLINES))
#define GRAPH_OPTIONS (STACK_OPTIONS | TAKES(COUNT) | TAKES(WEIGHT))
#define PROFILE_OPTIONS (TAKES(NARROWING) | TAKES(PROFILE) | TAKES(JOBS) | TAKES(SHARDS))

/* What a range keeps under cs-decode --count. Trace that has cycles is never counted. */
#define COUNTED_FIELDS \
	SYMBOL_FIELDS, LINE_FIELDS, "capture", "kind", "isa", "start", "end", "last", "insns", \
		"branch", "indirect", "taken", "dso", "build_id", "image", "off", "cycles", \
		"suspect"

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

/* Names must hold for all of a range. Other fields, such as `start` and `branch`, want it whole. */
void add_names_for(struct plan *plan, const struct words *fields)
{
	bool has_lines = fields_have_any(fields, WORD_LIST(LINE_FIELDS));
	bool has_members = fields_have_any(fields, WORD_LIST("data_name"));

	if (!has_lines && !has_members && !fields_have_any(fields, WORD_LIST(SYMBOL_FIELDS)))
		return;
	struct words *sym = has_lines ? ADD_WITH_IMAGES(plan, "trace-sym")
				      : ADD_WITH_IMAGES(plan, "trace-sym", "--no-lines");

	if (has_members)
		WORDS_ADD(sym, "--members");
	if (plan->request->kind == CAPTURE_CORESIGHT &&
	    (has_lines || fields_have_any(fields, WORD_LIST("sym"))))
		WORDS_ADD(sym, "--split", has_lines ? "line" : "sym");
}

const char *table_rows(const struct request *r)
{
	return word_printf("%u", r->count ? r->count : TABLE_ROWS);
}

/* The option with which cs-decode counts the ranges and still gives these fields, or NULL. */
static const char *counting_option(const struct words *fields)
{
	if (fields_are_among(fields, WORD_LIST(COUNTED_FIELDS)))
		return "--count";
	return fields_are_among(fields, WORD_LIST(COUNTED_FIELDS, THREAD_FIELDS)) ? "--count=thread"
										  : NULL;
}

/* Asks the decoder for no more than these fields, and those that the narrowing reads. */
static void ask_for_fields(struct plan *plan, struct words *fields)
{
	const struct request *r = plan->request;

	fields_add(fields, r->narrowing.test);
	plan->decoding = plan->needs_whole_flow ? DECODE_ORDERED : DECODE_UNORDERED;
	if (r->kind == CAPTURE_CORESIGHT) {
		plan->needs_no_instructions = counts_pc_samples(r);
		plan->less_flow = plan->needs_whole_flow || plan->needs_no_instructions
					  ? NULL
					  : counting_option(fields);
		return;
	}
	fields_add(fields, r->narrowing.inside ? "sym,period" : "period");
	struct words of_samples = { 0 };

	for (size_t i = 0; i < fields->len; i++)
		if (spe_fields_know(fields->at[i]))
			WORDS_ADD(&of_samples, fields->at[i]);
	plan->sample_fields = fields_text(&of_samples);
}

void add_table(struct plan *plan, const struct table_query *query)
{
	const struct request *r = plan->request;
	const char *keys = r->by ? r->by : query->keys;
	struct words fields = { 0 };

	fields_add(&fields, keys);
	/* A thread ID or a data address means something only within its capture. */
	bool by_capture =
		query->by_capture || fields_have_any(&fields, WORD_LIST("pid", "tid", "va", "pa"));

	fields_add(&fields, query->aggregates);
	narrow_rows(plan);
	if (query->must_match)
		plan_add_required(plan, query->filter, NULL);
	else if (query->filter)
		PIPELINE_ADD(&plan->work, "trace-filter", query->filter);
	if (r->may_lack_instructions)
		plan_add_required(
			plan, HAS_INSTRUCTIONS,
			"There are no instructions to count. For PC samples, add --weight samples.");
	add_names_for(plan, &fields);
	struct words *stat = PIPELINE_ADD(&plan->work, "trace-stat", "--only", "--by", keys,
					  "--agg", query->aggregates);

	if (by_capture)
		WORDS_ADD(stat, "--per", "capture");
	/* A sample stands for a period's worth of operations, and captures may differ in that. */
	if (r->kind == CAPTURE_SPE)
		WORDS_ADD(stat, "--weight", "period");
	if (query->order)
		WORDS_ADD(stat, "--sort", query->order);
	if (query->having)
		WORDS_ADD(stat, "--having", query->having);
	fields_add(&fields, query->filter);
	fields_add(&fields, query->order);
	ask_for_fields(plan, &fields);
	if (query->all_rows)
		return;
	WORDS_ADD(stat, "--top", table_rows(r));
	if (!r->narrowing.inside)
		WORDS_ADD(&plan->merge, "trace-stat", "--merge");
}

void add_counting(struct plan *plan)
{
	struct words fields = { 0 };

	narrow_rows(plan);
	ask_for_fields(plan, &fields);
	plan->sample_fields = NULL;
}

struct words *add_stack_stage(struct plan *plan, const char *const *command)
{
	const struct request *r = plan->request;
	struct words *stage = narrow_in_stage(plan, command), fields = { 0 };

	if (r->function)
		WORDS_ADD(stage, "--of", r->function);
	words_add(stage, r->given[OPTIONS_WEIGHT].at);
	words_add(stage, r->given[OPTIONS_CALLS].at);
	words_add(stage, r->given[OPTIONS_INLINES].at);
	words_add(stage, r->given[OPTIONS_IMAGES].at);
	fields_add(&fields, r->narrowing.test);
	if (fields_are_among(&fields, WORD_LIST(THREAD_FIELDS, "time", "capture", "fragment")))
		plan->less_flow = "--for-stacks";
	return stage;
}

struct words *add_calls(struct plan *plan, const char *format)
{
	const char *weight = plan->request->weight;

	if (weight && streq(weight, "samples"))
		tool_usage_error(
			"PC samples have no stacks: --weight samples is for top, annotate and diff");
	plan->ending = ENDS_IN_TEXT;
	return add_stack_stage(plan, WORD_LIST("cs-calls", "-f", format));
}

struct words *add_function_table(struct plan *plan, const char *format, const char *keys,
				 const char *aggregates, bool has_totals)
{
	const struct request *r = plan->request;
	struct words fields = { 0 };

	fields_add(&fields, r->by);
	if (!fields_are_among(&fields, WORD_LIST("sym", "dso", "capture")) ||
	    (r->by && has_totals && !fields_have_any(&fields, WORD_LIST("sym"))))
		tool_usage_error(
			"with these options --by can use only sym, dso and capture, and totals need sym");
	struct words *calls = add_calls(plan, format);

	if (r->by && streq(format, "functions") && !fields_have_any(&fields, WORD_LIST("dso")))
		WORDS_ADD(calls, "--by-name");
	plan->ending = ENDS_IN_ROWS;
	return PIPELINE_ADD(&plan->work, "trace-stat", "--only", "--by", r->by ? r->by : keys,
			    "--agg", aggregates);
}

void add_profile(struct plan *plan, const char *format)
{
	const struct request *r = plan->request;
	struct words fields = { 0 };

	narrow_rows(plan);
	struct words *prof = PIPELINE_ADD(&plan->work, "trace-prof", "-f", format);

	words_add(prof, r->given[OPTIONS_PROFILE].at);
	words_add(prof, r->given[OPTIONS_IMAGES].at);
	plan->ending = ENDS_IN_FILES;
	if (wants_pprof(r)) {
		fields_add(&fields, "sym,capture,cpu,tid,comm,lat_total");
		ask_for_fields(plan, &fields);
		return;
	}
	if (r->narrowing.inside)
		return;
	WORDS_ADD(words_add(&plan->merge, prof->at), "--merge");
	plan->decoding = DECODE_UNORDERED;
	fields_add(&fields, r->narrowing.test);
	if (fields_are_among(&fields, WORD_LIST(THREAD_FIELDS)))
		plan->less_flow = fields.len ? "--count=thread,path" : "--count=path";
}

bool counts_pc_samples(const struct request *r)
{
	const struct words *units = &r->given[OPTIONS_UNITS];
	bool all_are_itm = false;

	if (r->kind != CAPTURE_CORESIGHT || r->weight)
		return r->kind == CAPTURE_CORESIGHT && streq(r->weight, "samples");
	for (size_t i = 0; i < units->len; i += 2) {
		const char *unit = units->at[i + 1], *colon = strchr(unit, ':');

		if (!streq(units->at[i], "--unit"))
			continue;
		if (strncasecmp(colon ? colon + 1 : unit, "itm", 3) != 0)
			return r->has_only_pc_samples;
		all_are_itm = true;
	}
	return all_are_itm || r->has_only_pc_samples;
}

bool weighs_by_clock(const struct request *r)
{
	return r->weight && (streq(r->weight, "cycles") || streq(r->weight, "time"));
}

bool wants_rows(const struct request *r)
{
	return r->format && !streq(r->format, "text");
}

bool wants_pprof(const struct request *r)
{
	return r->format && streq(r->format, "pprof");
}
