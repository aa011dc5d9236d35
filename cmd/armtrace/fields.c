#include "fields.h"

#include "expr/expr.h"

static void add_inputs(struct words *fields, const struct expr *e)
{
	VEC_EACH(input, &e->inputs) {
		if (input->argument)
			add_inputs(fields, input->argument);
		else if (!input->aggregate && !fields_have_any(fields, WORD_LIST(input->name)))
			WORDS_ADD(fields, word_printf("%s", input->name));
	}
}

void fields_add(struct words *fields, const char *expressions)
{
	struct expr_list list = { 0 };
	struct expr_error ignored;

	if (expressions && !expr_parse(&list, expressions, EXPR_COLUMNS, &ignored))
		VEC_EACH(e, &list)
			add_inputs(fields, *e);
	expr_list_free(&list);
}

static size_t count_among(const struct words *fields, const char *const *list)
{
	size_t count = 0;

	for (; *list; list++)
		for (size_t i = 0; i < fields->len; i++)
			count += streq(fields->at[i], *list);
	return count;
}

bool fields_have_any(const struct words *fields, const char *const *list)
{
	return count_among(fields, list) > 0;
}

bool fields_are_among(const struct words *fields, const char *const *list)
{
	return count_among(fields, list) == fields->len;
}

const char *fields_text(const struct words *fields)
{
	const char *text = "";

	for (size_t i = 0; i < fields->len; i++)
		text = word_printf("%s%s%s", text, i ? "," : "", fields->at[i]);
	return text;
}
