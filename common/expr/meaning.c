/*
 * Makes comparisons with constants mean what the user did, once an expression is parsed.
 *
 * A constant that may stand for others, as "DRAM" does for "dram" and "0x10" for 16, is compared
 * in each of its forms: `source == "DRAM" || source == "dram"`. It keeps the form in which it was
 * typed, since a user's own rows may hold just that. What still may never match becomes a doubt.
 */
#include "expr/internal.h"
#include "expr/math.h"
#include "expr/vocabulary.h"

enum {
	FORMS_MAX = 8,
	COPIED_HEIGHT_MAX = 4, /* the other side is worked out once for each form */
};

struct reading {
	struct expr *e;
	const char *source;
	struct expr_error *err;
};

struct forms {
	size_t count;
	struct value at[FORMS_MAX];
};

static const char *name_of(const struct expr *e, const struct expr_node *n)
{
	return n->op == EXPR_INPUT ? e->inputs.at[n->detail].name : "";
}

static bool is_one_of(const char *name, const char *list)
{
	for (struct value word; (word = vocabulary_next(&list)).kind != VALUE_ABSENT;)
		if (value_is(word, name))
			return true;
	return false;
}

/* That of the field whose names this yields, as `op`, `coalesce(op, "none")` and `min(op)` do. */
static const struct vocabulary *vocabulary_behind(const struct expr *e, const struct expr_node *n)
{
	const struct expr *argument = n->op == EXPR_INPUT ? e->inputs.at[n->detail].argument : NULL;

	if (argument && is_one_of(e->inputs.at[n->detail].aggregate, "min max mode"))
		return vocabulary_behind(argument, argument->root);
	return n->op == EXPR_COALESCE ? vocabulary_behind(e, n->operands)
				      : vocabulary_of(name_of(e, n));
}

static bool adds(const struct expr_node *n)
{
	return n->op == EXPR_ARITHMETIC && (n->detail == '+' || n->detail == '-');
}

/* Whether its value is surely in nanoseconds, and prints in seconds. */
static bool is_time(const struct expr *e, const struct expr_node *n)
{
	if (n->op == EXPR_INPUT) {
		const struct expr_input *input = &e->inputs.at[n->detail];

		if (!input->argument)
			return is_one_of(input->name, "time first_time last_time");
		return (input->aggregate[0] == 'p' ||
			is_one_of(input->aggregate, "min max median old new delta")) &&
		       is_time(input->argument, input->argument->root);
	}
	if (!adds(n) && n->op != EXPR_BUCKET && n->op != EXPR_COALESCE && n->op != EXPR_ABS)
		return false;
	return is_time(e, n->operands) || (n->operands->next && is_time(e, n->operands->next));
}

/* The number that the text and the unit spell together, or absent. */
static struct value number_in(struct value text, const char *unit)
{
	char *spelt = xasprintf("%.*s%s", (int)text.len, text.s, unit);
	struct arena arena = { 0 };
	struct expr_token token;
	struct expr_error ignored;
	bool whole = !expr_lex(spelt, 0, &token, &arena, &ignored) &&
		     token.kind == TOKEN_CONSTANT && token.len == text.len + strlen(unit) &&
		     expr_is_number(token.value);

	arena_free(&arena);
	free(spelt);
	return whole ? token.value : value_absent();
}

/* For a constant that is written as a time prints, with a point: its nanoseconds. Else absent. */
static struct value as_printed_time(const struct reading *r, const struct expr_node *constant)
{
	struct value text = constant->constant;

	if (text.kind == VALUE_FLOAT) {
		const char *typed = r->source + constant->at;

		text = value_text(typed, strspn(typed, "0123456789.eE"));
	}
	if (!value_is_text(text) || !memchr(text.s, '.', text.len))
		return value_absent();
	struct value ns = number_in(text, "s");

	return expr_is_true(ns) ? ns : value_absent();
}

static void read_as_time(const struct reading *r, const struct expr_node *subject,
			 struct expr_node *n)
{
	struct value ns = n->op == EXPR_CONSTANT ? as_printed_time(r, n) : value_absent();

	if (ns.kind != VALUE_ABSENT && is_time(r->e, subject))
		n->constant = ns;
}

static struct expr_node *copy_of(const struct reading *r, const struct expr_node *n,
				 struct expr_node *next)
{
	struct expr_node *copy = arena_alloc(&r->e->arena, sizeof(*n));

	*copy = *n;
	copy->next = next;
	return copy;
}

/* `op == load` would compare two fields. */
static int check_quotes(const struct reading *r, const struct vocabulary *v,
			const struct expr_node *n)
{
	while (adds(n))
		n = n->operands;
	if (!v || v->is_open || n->op != EXPR_INPUT)
		return 0;
	const char *typed = r->source + n->at;
	struct value word = value_text(
		typed,
		strspn(typed, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"));

	if (vocabulary_respell(v, word).kind == VALUE_ABSENT &&
	    !(memchr(word.s, '-', word.len) && vocabulary_alias(v, word)))
		return 0;
	return expr_complain(r->err, n->at, "this would be a field; write \"%.*s\"", (int)word.len,
			     word.s);
}

static void add_words(struct forms *forms, const struct vocabulary *v, struct value text)
{
	const char *meant = vocabulary_alias(v, text);
	struct value word = meant ? vocabulary_next(&meant) : vocabulary_respell(v, text);

	for (; word.kind != VALUE_ABSENT && forms->count < FORMS_MAX;
	     word = vocabulary_next(&meant))
		forms->at[forms->count++] = word;
}

/* Finds the other forms of `n`, which `test` sets against `subject`, and raises any doubt. */
static int read_constant(const struct reading *r, const struct expr_node *test,
			 const struct expr_node *subject, struct expr_node *n, struct forms *forms)
{
	const struct vocabulary *v = vocabulary_behind(r->e, subject);
	unsigned order = test->op == EXPR_COMPARISON ? test->detail & ~(unsigned)EXPR_EQUAL : 0;
	bool orders = order == EXPR_LESS || order == EXPR_GREATER;

	forms->count = 0;
	if (n->op != EXPR_CONSTANT)
		return check_quotes(r, v, n);
	if (n->constant.kind == VALUE_ABSENT)
		return expr_complain(r->err, n->at, "nothing compares with absent; use has()");
	read_as_time(r, subject, n);

	struct expr_doubt d = { .input = subject->detail,
				.at = n->at,
				.constant = n->constant,
				.number = n->constant,
				.has_point = as_printed_time(r, n).kind != VALUE_ABSENT,
				.tests_items = test->op == EXPR_IN_ARRAY && test->operands == n };

	if (value_is_text(d.constant)) {
		bool known = v && vocabulary_has(v, d.constant);

		d.number = number_in(d.constant, "");
		if (d.number.kind != VALUE_ABSENT)
			forms->at[forms->count++] = d.number;
		else if (v && !known && !orders)
			add_words(forms, v, d.constant);
		/* Severities have an order, but not that of the alphabet. */
		d.orders = orders && v && (!known || streq(v->fields, "severity"));
		if (v && !v->is_open && (d.orders || (!known && !forms->count)))
			d.vocabulary = v;
		else if (v && !v->is_open && d.number.kind != VALUE_ABSENT && !v->has_numbers)
			d.vocabulary = v;
		else if (v && v->has_numbers)
			return 0;
	}
	if (subject->op == EXPR_INPUT)
		expr_doubt(r->e, &d, r->err);
	return 0;
}

/* Paths print without their folders, so a name that has none stands for the last part. */
static bool is_base_name(const struct reading *r, const struct expr_node *subject,
			 const struct expr_node *n)
{
	return n->op == EXPR_CONSTANT && value_is_text(n->constant) &&
	       !memchr(n->constant.s, '/', n->constant.len) &&
	       is_one_of(name_of(r->e, subject), "dso data_dso image data_image file line");
}

static void take_base_name(const struct reading *r, struct expr_node *subject)
{
	*subject = (struct expr_node){ .op = EXPR_BASENAME,
				       .height = 1,
				       .operands = copy_of(r, subject, NULL),
				       .next = subject->next };
}

/* Joins the test, of two operands, with one like it that has `form` as the constant. */
static void add_form(const struct reading *r, struct expr_node *whole, const struct expr_node *test,
		     struct value form)
{
	struct expr_node *other = copy_of(r, test, NULL);
	struct expr_node *right = copy_of(r, test->operands->next, NULL);

	other->operands = copy_of(r, test->operands, right);
	(right->op == EXPR_CONSTANT ? right : other->operands)->constant = form;
	*whole = (struct expr_node){ .op = test->detail & EXPR_UNLIKE ? EXPR_AND : EXPR_OR,
				     .height = whole->height + 1,
				     .operands = copy_of(r, whole, other),
				     .next = whole->next };
}

static int read_pair(const struct reading *r, struct expr_node *n)
{
	struct expr_node *left = n->operands, *right = left->next;
	bool reversed = left->op == EXPR_CONSTANT ||
			(right->op != EXPR_CONSTANT && vocabulary_of(name_of(r->e, right)));
	struct expr_node *subject = reversed ? right : left, *other = reversed ? left : right;
	struct forms forms;

	if (subject->op == EXPR_CONSTANT)
		return 0;
	/* `op == branch` has a vocabulary on both sides. */
	if (reversed && check_quotes(r, vocabulary_of(name_of(r->e, left)), right))
		return -1;
	if (read_constant(r, n, subject, other, &forms))
		return -1;
	if ((n->detail == EXPR_EQUAL || n->detail & EXPR_UNLIKE) && is_base_name(r, subject, other))
		take_base_name(r, subject);
	const struct expr_node test = *n;

	for (size_t i = 0; i < forms.count && subject->height <= COPIED_HEIGHT_MAX; i++)
		add_form(r, n, &test, forms.at[i]);
	return 0;
}

static int read_list(const struct reading *r, struct expr_node *n)
{
	struct expr_node *subject = n->operands;
	bool base_names = true;
	struct forms forms;

	/* `"mispred" in (events)` */
	if (subject->op == EXPR_CONSTANT)
		return subject->next->next ? 0 : read_pair(r, n);
	for (struct expr_node *item = subject->next; item; item = item->next) {
		if (read_constant(r, n, subject, item, &forms))
			return -1;
		base_names &= is_base_name(r, subject, item);
		for (size_t i = 0; i < forms.count; i++) {
			item = item->next = copy_of(r, item, item->next);
			item->constant = forms.at[i];
		}
	}
	if (base_names)
		take_base_name(r, subject);
	return 0;
}

static bool matches_any(struct expr_pattern *pattern, const char *list)
{
	for (struct value word; (word = vocabulary_next(&list)).kind != VALUE_ABSENT;)
		if (expr_pattern_matches(pattern, word))
			return true;
	return false;
}

static void read_pattern(const struct reading *r, const struct expr_node *n)
{
	const struct vocabulary *v = vocabulary_of(name_of(r->e, n->operands));
	bool fits = !v || v->is_open || matches_any(n->pattern, v->words) ||
		    matches_any(n->pattern, v->numbered);
	const struct expr_doubt d = { .input = n->operands->detail,
				      .at = n->at,
				      .constant = n->constant,
				      .is_pattern = true,
				      .tests_items = true,
				      .vocabulary = fits ? NULL : v };

	if (n->operands->op == EXPR_INPUT && !(fits && v && v->has_numbers))
		expr_doubt(r->e, &d, r->err);
}

static int read_node(const struct reading *r, struct expr_node *n)
{
	if (!n->operands)
		return 0;
	for (struct expr_node *operand = n->operands; operand; operand = operand->next)
		if (read_node(r, operand))
			return -1;
	if (n->op == EXPR_MATCH || n->op == EXPR_NO_MATCH)
		read_pattern(r, n);
	if (!n->operands->next)
		return 0;
	if (adds(n)) {
		read_as_time(r, n->operands, n->operands->next);
		read_as_time(r, n->operands->next, n->operands);
	}
	if (n->op == EXPR_IN_LIST)
		return read_list(r, n);
	return n->op == EXPR_COMPARISON || n->op == EXPR_IN_ARRAY ? read_pair(r, n) : 0;
}

int expr_read_meaning(struct expr *e, struct expr_error *err)
{
	return read_node(&(struct reading){ e, err->source, err }, e->root);
}
