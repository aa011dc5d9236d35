/* trace-stat --compare: joins two results on their keys, with the other columns side by side. */
#include "compare.h"

#include "tool/expr_options.h"
#include "tool/filter.h"

enum side { OLD, NEW };
enum { DELTA = 2, CHANGE }; /* the columns after those of the two sides */
enum { COMPARED_MAX = 32, NO_ROW = -1 };

struct read_column {
	const char *name;
	enum hint hint;
	bool is_plain[2];	  /* that side has it, and not with HINT_LEVEL */
	VEC(struct value) values; /* ends early if the last rows have none */
};

struct comparison {
	struct query *query;
	enum side side;	       /* that is being read */
	size_t rows, old_rows; /* the new rows follow the old */
	VEC(struct read_column) columns;
	struct arena arena;

	VEC(struct read_column *) keys;
	struct key_groups groups;
	ssize_t (*row_of)[2]; /* for each key group and side */
};

static struct read_column *find(struct comparison *c, const char *name)
{
	VEC_EACH(column, &c->columns)
		if (streq(column->name, name))
			return column;
	return NULL;
}

static struct value value_at(const struct read_column *column, ssize_t row)
{
	return (size_t)row < column->values.len ? column->values.at[row] : value_absent();
}

static enum filter_verdict read_table(struct stage *stage, struct table *t, struct error *err)
{
	struct comparison *c = stage->arg;

	if (type_is_context(t->type))
		return FILTER_DROP;
	for (struct field *f = t->fields + 1; f < t->fields + t->field_count; f++) {
		if (!find(c, f->name)) {
			if (c->columns.len == QUERY_COLUMNS_MAX)
				return error_set(err, "at most %d columns", QUERY_COLUMNS_MAX);
			VEC_PUSH(&c->columns,
				 (struct read_column){
					 .name = arena_copy(&c->arena, f->name, strlen(f->name)) });
		}
		struct read_column *column = find(c, f->name);

		column->hint = MAX(column->hint, field_hint(f));
		column->is_plain[c->side] |= field_hint(f) != HINT_LEVEL;
		while (column->values.len < c->rows)
			VEC_PUSH(&column->values, value_absent());
		for (uint32_t row = 0; row < t->rows; row++)
			VEC_PUSH(&column->values, value_copy(field_get(t, f, row), &c->arena));
	}
	c->rows += t->rows;
	return FILTER_DROP;
}

enum role { ROLE_KEY, ROLE_AMOUNT, ROLE_LEVEL };

/*
 * What a column's name says that it is. Where a result lacks a key group, an amount such as a count
 * is 0, and a level such as a mean is not known.
 */
static enum role role_by_name(const char *name)
{
	struct expr_list parsed = { 0 };
	struct expr_error ignored;
	enum role role = ROLE_KEY;

	if (expr_parse(&parsed, name, EXPR_ONE, &ignored) == 0) {
		VEC_EACH(input, &parsed.at[0]->inputs) {
			const char *function = input->aggregate ? input->aggregate : input->name;
			bool adds_up = streq(function, "count") || streq(function, "share") ||
				       streq(function, "bar") ||
				       (input->aggregate &&
					(streq(function, "sum") || streq(function, "distinct")));

			if (adds_up || input->aggregate)
				role = adds_up && expr_is_name(parsed.at[0]) ? ROLE_AMOUNT
									     : ROLE_LEVEL;
		}
	}
	expr_list_free(&parsed);
	return role;
}

/* A column with a name of its own is an amount, unless its hint says otherwise. */
static struct value of_missing_group(const struct read_column *column, enum side side)
{
	enum role role = role_by_name(column->name);
	bool is_level = role == ROLE_KEY ? column->hint == HINT_HEX || column->hint == HINT_TIME
					 : role == ROLE_LEVEL;

	is_level |= column->hint == HINT_LEVEL && !column->is_plain[side];
	return is_level ? value_absent() : value_uint(0);
}

static bool is_key(const struct comparison *c, const struct read_column *column)
{
	VEC_EACH(key, &c->query->keys)
		if (streq((*key)->name, column->name))
			return true;
	return !c->query->keys.len && column->hint != HINT_LEVEL &&
	       role_by_name(column->name) == ROLE_KEY;
}

static int join(struct comparison *c, struct error *err)
{
	struct value keys[QUERY_COLUMNS_MAX];

	VEC_EACH(key, &c->query->keys)
		if (!find(c, (*key)->name))
			return error_set(err, "neither result has a column %s", (*key)->name);
	VEC_EACH(column, &c->columns)
		if (is_key(c, column))
			VEC_PUSH(&c->keys, column);
	c->row_of = memset(arena_alloc(&c->arena, c->rows * sizeof(*c->row_of)), NO_ROW,
			   c->rows * sizeof(*c->row_of));
	for (size_t row = 0; row < c->rows; row++) {
		for (size_t i = 0; i < c->keys.len; i++)
			keys[i] = value_at(c->keys.at[i], (ssize_t)row);
		uint32_t group = key_groups_add(&c->groups, keys, c->keys.len);
		ssize_t *place = &c->row_of[group][row >= c->old_rows];

		if (*place != NO_ROW)
			return error_set(err, "two rows of one result have the same keys: "
					      "name all of them with --by");
		*place = (ssize_t)row;
	}
	return 0;
}

static bool has_numbers(const struct read_column *column)
{
	VEC_EACH(v, &column->values)
		if (expr_is_number(*v))
			return true;
	return false;
}

static void add_comparison(struct result *r, struct comparison *c, const struct read_column *column)
{
	static const char *const words[] = { "old", "new", "delta", "change" };
	const struct value missing[] = { of_missing_group(column, OLD),
					 of_missing_group(column, NEW) };
	enum hint hint = column->hint == HINT_LEVEL ? HINT_DEC : column->hint;
	struct value *to[COUNT_OF(words)];

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		char *name = xasprintf("%s(%s)", words[i], column->name);
		struct result_column added = result_column(r, NULL, i == CHANGE ? HINT_DEC : hint);

		to[i] = added.values;
		result_show(r, arena_copy(&r->arena, name, strlen(name)), added);
		free(name);
	}
	for (uint32_t group = 0; group < r->rows; group++) {
		const ssize_t *rows = c->row_of[group];

		to[OLD][group] = value_at(column, rows[OLD]);
		to[NEW][group] = value_at(column, rows[NEW]);
		to[DELTA][group] =
			expr_arithmetic('-', rows[NEW] == NO_ROW ? missing[NEW] : to[NEW][group],
					rows[OLD] == NO_ROW ? missing[OLD] : to[OLD][group]);
		to[CHANGE][group] = expr_arithmetic(
			'/', expr_arithmetic('*', to[DELTA][group], value_float(100)),
			to[OLD][group]);
	}
}

static int check_names(struct result *r, const struct expr_list *list, struct error *err)
{
	VEC_EACH(e, list) {
		VEC_EACH(input, &(*e)->inputs)
			if (!result_find(r, (*e)->text) && !result_find(r, input->name))
				return error_set(
					err,
					"the comparison has no column %s; it has the keys, and "
					"old(), new(), delta() and change() of the others",
					input->name);
	}
	return 0;
}

/* With --agg, its columns stand in place of the comparison's own. */
static void choose_columns(struct result *r, const struct expr_list *chosen)
{
	for (size_t i = r->key_count; i < r->columns.len; i++)
		r->columns.at[i].shown = false;
	VEC_EACH(e, chosen)
		result_show(r, (*e)->name, result_evaluate(r, *e));
}

static int write_comparison(struct result *r, struct comparison *c, struct writer *out,
			    struct error *err)
{
	struct query *q = c->query;
	size_t compared = 0;

	VEC_EACH(key, &c->keys) {
		struct result_column column = result_column(r, NULL, (*key)->hint);

		for (uint32_t group = 0; group < r->rows; group++)
			column.values[group] =
				value_at(*key, MAX(c->row_of[group][OLD], c->row_of[group][NEW]));
		result_show(r, (*key)->name, column);
	}
	VEC_EACH(column, &c->columns) {
		if (is_key(c, column) || !has_numbers(column))
			continue;
		if (++compared > COMPARED_MAX)
			return error_set(err, "at most %d columns can be compared", COMPARED_MAX);
		add_comparison(r, c, column);
	}
	if (!compared)
		return error_set(err, "no column is left to compare: name the keys with --by");
	if (q->options[QUERY_AGG] && check_names(r, &q->aggregates, err))
		return -1;
	if (q->options[QUERY_AGG])
		choose_columns(r, &q->aggregates);
	if (check_names(r, &q->having, err) || check_names(r, &q->order, err))
		return -1;

	const struct result_column *first = &r->columns.at[r->key_count];
	struct result_column size = result_column(r, NULL, HINT_DEC);

	/* A group that only one result has goes by its value there. */
	for (uint32_t group = 0; group < r->rows; group++)
		for (int i = DELTA; i >= OLD && size.values[group].kind == VALUE_ABSENT; i--)
			size.values[group] = expr_abs(first[i].values[group]);
	result_write(r, q, &size, out);
	if (q->is_doubted)
		expr_refuse(&q->doubt);
	return 0;
}

static int finish(struct stage *stage, struct error *err)
{
	struct comparison *c = stage->arg;

	if (stage->failure || !c->rows)
		return 0;
	if (join(c, err))
		return -1;
	struct result r = result_of(key_groups_count(&c->groups), c->keys.len);
	int status = write_comparison(&r, c, stage->out, err);

	result_free(&r);
	return status;
}

int compare_run(struct query *q, char *old_file, char *new_file)
{
	struct filter filter = { .output = FILTER_NO_STREAM,
				 .takes = ROWS_STAT,
				 .refuses = ~(unsigned)ROWS_STAT,
				 .table = read_table,
				 .no_rows = filter_drop_header };
	static struct comparison c;

	c.query = q;
	int status = filter_loop((char *[]){ old_file, NULL }, &filter, &c);

	c.old_rows = c.rows;
	c.side = NEW;
	filter.output = FILTER_ONE_SECTION;
	filter.finish = finish;
	return status ? status : filter_loop((char *[]){ new_file, NULL }, &filter, &c);
}
