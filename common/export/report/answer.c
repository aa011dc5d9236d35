/* Runs a recipe's query in this process, and keeps the rows that it gives. */
#include "analysis/stat/query.h"
#include "export/report/parts_internal.h"

#include <assert.h>

struct answer_column {
	const char *name;
	enum json_spelling spelling;
	VEC(struct value) values;
};

struct answer {
	struct query query;
	struct expr_list filter;
	struct table *chosen;
	struct arena memory;
	size_t most, rows; /* the query gives one more than `most`, if it has so many */
	VEC(struct answer_column) columns;

	/* While it is written. */
	struct page_data *data;
	const char *key, *recipe;
};

static const char *kept_text(struct answer *a, const char *text)
{
	return text ? arena_copy(&a->memory, text, strlen(text)) : NULL;
}

struct answer *answer_new(const struct table_query *question, bool of_spe, size_t rows)
{
	struct answer *a = xmalloc(sizeof(*a));
	char *top = xasprintf("%zu", rows + 1);
	struct expr_error complaint;

	*a = (struct answer){ .chosen = table_new(), .most = rows };
	const char *filter = kept_text(a, question->filter);
	const char *const options[QUERY_OPTIONS] = {
		[QUERY_BY] = kept_text(a, question->keys),
		[QUERY_PER] = question->by_capture ? "capture" : NULL,
		[QUERY_WEIGHT] = of_spe ? "period" : NULL,
		[QUERY_AGG] = question->aggregates,
		[QUERY_HAVING] = question->having,
		[QUERY_SORT] = question->order,
		[QUERY_TOP] = kept_text(a, top),
	};
	bool is_wrong = query_init(&a->query, options, &complaint) ||
			query_plan(&a->query, &complaint) ||
			(filter && expr_parse(&a->filter, filter, EXPR_ONE, &complaint));

	assert(!is_wrong);
	(void)is_wrong;
	free(top);
	return a;
}

int answer_add(struct answer *a, struct table *t, struct error *err)
{
	if (a->filter.len && !(t = table_chosen(t, expr_test_rows(*a->filter.at, t), a->chosen)))
		return 0;
	query_add_table(&a->query, t);
	return overflow_is_due(&a->query) ? overflow_add(&a->query, err) : 0;
}

static int keep_rows(void *arg, struct table *t, struct error *err)
{
	struct answer *a = arg;

	(void)err;
	for (unsigned i = 1; streq(t->type, "stat") && i < t->field_count; i++) {
		struct field *f = &t->fields[i];

		if (i > a->columns.len)
			VEC_PUSH(&a->columns,
				 ((struct answer_column){
					 kept_text(a, f->name),
					 .spelling = json_spelling_of(f->name, field_hint(f)) }));
		for (uint32_t row = 0; row < t->rows; row++)
			VEC_PUSH(&a->columns.at[i - 1].values,
				 value_copy(field_get(t, f, row), &a->memory));
		a->rows = a->columns.at[i - 1].values.len;
	}
	return 0;
}

int answer_finish(struct answer *a, struct error *err)
{
	struct writer *out = writer_to_tables(keep_rows, a);
	int status = query_write(&a->query, out, err);

	writer_flush(out);
	writer_free(out);
	query_forget_groups(&a->query);
	return status;
}

size_t answer_rows(const struct answer *a)
{
	return MIN(a->rows, a->most);
}

struct value answer_get(const struct answer *a, const char *column, size_t row)
{
	VEC_EACH(c, &a->columns)
		if (streq(c->name, column))
			return c->values.at[row];
	return value_absent();
}

static void write_table(void *arg, size_t limit)
{
	struct answer *a = arg;
	struct page_data *d = a->data;

	data_open(d, a->key, '{');
	data_text(d, "recipe", a->recipe);
	data_flag(d, "hasMore", limit < a->rows);
	data_open(d, "columns", '[');
	VEC_EACH(c, &a->columns)
		data_text(d, NULL, c->name);
	data_close(d, ']');
	data_open(d, "rows", '[');
	for (size_t row = 0; row < limit; row++) {
		data_open(d, NULL, '[');
		VEC_EACH(c, &a->columns)
			data_value(d, NULL, c->values.at[row], c->spelling);
		data_close(d, ']');
	}
	data_close(d, ']');
	data_close(d, '}');
}

void answer_write(struct answer *a, struct page_data *d, const char *key, const char *recipe,
		  size_t room)
{
	a->data = d;
	a->key = key;
	a->recipe = recipe;
	if (a->rows)
		data_fit(d, room, answer_rows(a), write_table, a);
}

void answer_free(struct answer *a)
{
	if (!a)
		return;
	query_free(&a->query);
	expr_list_free(&a->filter);
	table_free(a->chosen);
	VEC_EACH(c, &a->columns)
		VEC_FREE(&c->values);
	VEC_FREE(&a->columns);
	arena_free(&a->memory);
	free(a);
}
