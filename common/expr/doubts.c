#include "expr/doubts.h"

#include "expr/internal.h"
#include "expr/math.h"
#include "expr/vocabulary.h"
#include "table/row_groups.h"

/* Each costs a look at a table, and a list after `in` may be of any length. */
enum { DOUBTS_MAX = 64, LISTED_MAX = 300 };

void expr_doubt(struct expr *e, const struct expr_doubt *doubt, const struct expr_error *context)
{
	size_t count = 0;
	struct expr_doubt **link = &e->doubts;

	for (; *link; link = &(*link)->next)
		count++;
	if (count >= (doubt->vocabulary ? 2 * DOUBTS_MAX : DOUBTS_MAX))
		return;
	*link = arena_alloc(&e->arena, sizeof(*doubt));
	**link = *doubt;
	(*link)->option = context->option;
	(*link)->source = count ? e->doubts->source
				: arena_copy(&e->arena, context->source, strlen(context->source));
}

/* Whether the number is likely to be this time, but in seconds. */
static bool is_in_seconds(const struct expr_doubt *d, struct value time)
{
	double number = expr_to_float(d->number), seconds = expr_to_float(time) / 1e9;

	return d->has_point || (number >= 10 && number > seconds / 2 && number < seconds * 2);
}

static enum expr_verdict verdict_on(const struct expr_doubt *d, struct value v, enum hint hint)
{
	if (d->vocabulary)
		return value_is_text(v)
			       ? (vocabulary_has(d->vocabulary, v) ? DOUBT_NAME : DOUBT_FELL)
		       : d->vocabulary->has_numbers || v.kind == VALUE_NESTED ? DOUBT_NAME
									      : DOUBT_FELL;
	if (v.kind == VALUE_NESTED)
		return DOUBT_LIST;
	if (value_is_text(v))
		return value_is_text(d->constant) ? DOUBT_FELL : DOUBT_TEXT;
	if (!expr_is_number(d->number))
		return DOUBT_NUMBER;
	return hint == HINT_TIME && is_in_seconds(d, v) ? DOUBT_SECONDS : DOUBT_FELL;
}

static void see(struct expr *e, struct expr_doubt *d, struct value v, enum hint hint)
{
	struct value_items items = { .count = v.kind != VALUE_ABSENT, .at = &v };

	if (v.kind == VALUE_NESTED && d->tests_items) {
		arena_reset(&e->scratch);
		items = value_unnest(v, &e->scratch);
	}
	for (size_t i = 0; i < items.count && d->verdict != DOUBT_FELL; i++)
		d->verdict = verdict_on(d, items.at[i], hint);
}

void expr_doubts_see(struct expr *e, size_t input, const struct value *values, size_t count,
		     enum hint hint)
{
	for (struct expr_doubt *d = e->doubts; d; d = d->next)
		for (size_t i = 0; d->input == input && i < count && d->verdict != DOUBT_FELL; i++)
			see(e, d, values[i], hint);
}

void expr_doubts_see_table(struct expr *e, struct table *t)
{
	for (struct expr_doubt *d = e->doubts; d; d = d->next) {
		if (d->verdict == DOUBT_FELL)
			continue;
		const char *name = e->inputs.at[d->input].name;
		struct field *f = table_field(t, name);

		/* A misspelt `reason` is one without any gap too. A finding's `source` is free. */
		if (d->vocabulary && schema_field(t->schema, name))
			d->verdict = streq(t->type, "finding") && streq(name, "source")
					     ? DOUBT_FELL
					     : DOUBT_NAME;
		if (!f)
			continue;
		struct row_groups groups = table_row_groups(t, &f, 1);

		for (uint32_t k = 0; k < groups.count && d->verdict != DOUBT_FELL; k++)
			see(e, d, row_group_get(t, &groups, f, k), field_hint(f));
	}
}

static int refuse_name(const struct expr_doubt *d, const char *field, struct expr_error *err)
{
	const char *words = d->vocabulary->words;
	struct value nearest = vocabulary_nearest(d->vocabulary, d->constant.s);
	struct buf text = { 0 };

	if (d->orders)
		buf_printf(&text,
			   "the names in %s have no order; list those that you mean after in.",
			   field);
	else
		buf_printf(&text, "%s name in %s",
			   d->is_pattern ? "this matches no" : "there is no such", field);
	if (!d->orders && nearest.len)
		buf_printf(&text, "; did you mean \"%.*s\"?", (int)nearest.len, nearest.s);
	else if (!d->orders)
		buf_putc(&text, '.');
	if (strlen(words) < LISTED_MAX)
		buf_printf(&text, " There are: %s", words);
	else
		buf_puts(&text, " See armtrace-findings(7).");
	expr_complain(err, d->at, "%s", buf_string(&text));
	buf_free(&text);
	return -1;
}

int expr_doubts_settle(const struct expr *e, struct expr_error *err)
{
	const struct expr_doubt *d = e->doubts;

	while (d && (d->verdict == DOUBT_UNSEEN || d->verdict == DOUBT_FELL))
		d = d->next;
	if (!d)
		return 0;
	const char *field = e->inputs.at[d->input].name;

	*err = (struct expr_error){ .option = d->option, .source = d->source };
	switch (d->verdict) {
	case DOUBT_NAME:
		return refuse_name(d, field, err);
	case DOUBT_LIST:
		return expr_complain(err, d->at, "%.60s is a list; write \"NAME\" in %.60s", field,
				     field);
	case DOUBT_NUMBER:
		return expr_complain(err, d->at, "%.60s holds numbers, so no %s can match; %s",
				     field, d->is_pattern ? "pattern" : "text",
				     d->is_pattern ? "use <, > or &" : "write 12, 0x1f or true");
	case DOUBT_SECONDS:
		return expr_complain(err, d->at,
				     "%.60s is in nanoseconds; for seconds, put s after the number",
				     field);
	default:
		return expr_complain(err, d->at, "%.60s holds texts, so no number can match; %s",
				     field,
				     streq(field, "source") ? "data_source has the code"
				     : streq(field, "line") ? "write \"FILE:N\""
							    : "put it in quotes");
	}
}
