/* Turns tokens into a tree, by precedence climbing. A NULL result means that the error is set. */
#include "expr/internal.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

struct parser {
	const char *source;
	struct expr_token token; /* the next one */
	size_t done;		 /* where the one before it ended */
	struct expr *expr;
	unsigned depth;
	struct arena texts;
	struct expr_error *err;
};

enum { LOOSEST = 1, EQUALITY = 3, RELATION = 4 };

static const struct binary {
	const char *sign;
	unsigned precedence;
	enum expr_op op;
	unsigned detail;
} binaries[] = {
	{ "||", LOOSEST, EXPR_OR, 0 },
	{ "&&", 2, EXPR_AND, 0 },
	{ "==", EQUALITY, EXPR_COMPARISON, EXPR_EQUAL },
	{ "!=", EQUALITY, EXPR_COMPARISON, EXPR_LESS | EXPR_GREATER | EXPR_UNLIKE },
	{ "~", EQUALITY, EXPR_MATCH, 0 },
	{ "!~", EQUALITY, EXPR_NO_MATCH, 0 },
	{ "in", EQUALITY, EXPR_IN_ARRAY, 0 },
	{ "<", RELATION, EXPR_COMPARISON, EXPR_LESS },
	{ "<=", RELATION, EXPR_COMPARISON, EXPR_LESS | EXPR_EQUAL },
	{ ">", RELATION, EXPR_COMPARISON, EXPR_GREATER },
	{ ">=", RELATION, EXPR_COMPARISON, EXPR_GREATER | EXPR_EQUAL },
	{ "|", 5, EXPR_BITWISE, '|' },
	{ "^", 6, EXPR_BITWISE, '^' },
	{ "&", 7, EXPR_BITWISE, '&' },
	{ "<<", 8, EXPR_BITWISE, '<' },
	{ ">>", 8, EXPR_BITWISE, '>' },
	{ "+", 9, EXPR_ARITHMETIC, '+' },
	{ "-", 9, EXPR_ARITHMETIC, '-' },
	{ "*", 10, EXPR_ARITHMETIC, '*' },
	{ "/", 10, EXPR_ARITHMETIC, '/' },
	{ "%", 10, EXPR_ARITHMETIC, '%' },
};

static const struct function {
	const char *name, *usage;
	enum expr_op op;
	unsigned operands;
} functions[] = {
	{ "abs", "x", EXPR_ABS, 1 },
	{ "access", "place, who, writes", EXPR_ACCESS, 3 },
	{ "basename", "path", EXPR_BASENAME, 1 },
	{ "bits", "x, high, low", EXPR_BITS, 3 },
	{ "bucket", "x, width", EXPR_BUCKET, 2 },
	{ "coalesce", "x, otherwise", EXPR_COALESCE, 2 },
	{ "dec", "x", EXPR_DEC, 1 },
	{ "float", "x", EXPR_FLOAT, 1 },
	{ "has", "x", EXPR_HAS, 1 },
	{ "hex", "x", EXPR_HEX, 1 },
	{ "int", "x", EXPR_INT, 1 },
	{ "is_function", "sym, name", EXPR_IS_FUNCTION, 2 },
	{ "pow2", "x", EXPR_POW2, 1 },
};

/* With pNN, these name the columns of trace-stat. */
static const char *const aggregates[] = { "count",  "sum",	"min",	  "max",  "mean",
					  "median", "distinct", "share",  "bar",  "old",
					  "new",    "delta",	"change", "mode", "weighted",
					  "all",    "clashes" };

static struct expr_node *parse_choice(struct parser *p);

int expr_complain(struct expr_error *err, size_t at, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->at = at;
	return -1;
}

#define FAIL(p, ...) (expr_complain((p)->err, __VA_ARGS__), NULL)

static bool advance(struct parser *p)
{
	p->done = p->token.at + p->token.len;
	return !expr_lex(p->source, p->done, &p->token, &p->texts, p->err);
}

/* Whether the next token is this text. */
static bool sees(const struct parser *p, const char *text)
{
	return p->token.len == strlen(text) && starts_with(p->source + p->token.at, text);
}

/* Complains about the next token, with advice for habits from other languages. */
static void *unexpected(struct parser *p, const char *wanted)
{
	static const char *const habits[][2] = {
		{ "=", "==" }, { "=~", "~" }, { "and", "&&" }, { "or", "||" }
	};

	for (size_t i = 0; i < COUNT_OF(habits); i++)
		if (sees(p, habits[i][0]))
			return FAIL(p, p->token.at, "write %s, not %s", habits[i][1], habits[i][0]);
	return FAIL(p, p->token.at, "expected %s%s", wanted,
		    p->token.kind == TOKEN_END ? ", but the expression ends" : "");
}

static bool expect(struct parser *p, const char *sign)
{
	return sees(p, sign) ? advance(p) : unexpected(p, sign) != NULL;
}

static void *too_deep(struct parser *p)
{
	return FAIL(p, p->token.at, "an expression nests at most %d deep", EXPR_DEPTH_MAX);
}

/* `operands` is a chain, or NULL. */
static struct expr_node *node_new(struct parser *p, enum expr_op op, unsigned detail,
				  struct expr_node *operands)
{
	struct expr_node *n = arena_alloc(&p->expr->arena, sizeof(*n));

	*n = (struct expr_node){ .op = op, .detail = detail, .operands = operands };
	for (; operands; operands = operands->next)
		n->height = MAX(n->height, operands->height + 1);
	return n->height > EXPR_DEPTH_MAX ? too_deep(p) : n;
}

static char *text_since(struct parser *p, size_t start)
{
	return arena_copy(&p->expr->arena, p->source + start, p->done - start);
}

static void expr_free(struct expr *e)
{
	if (!e)
		return;
	VEC_EACH(input, &e->inputs)
		expr_free(input->argument);
	VEC_EACH(pattern, &e->patterns)
		expr_pattern_free(*pattern);
	VEC_FREE(&e->inputs);
	VEC_FREE(&e->patterns);
	arena_free(&e->arena);
	arena_free(&e->scratch);
	free(e);
}

/* Takes over the input's argument. */
static struct expr_node *input_node(struct parser *p, struct expr_input input)
{
	struct expr *e = p->expr;
	unsigned number = 0;

	while (number < e->inputs.len && !streq(e->inputs.at[number].name, input.name))
		number++;
	if (number < e->inputs.len)
		expr_free(input.argument);
	else
		VEC_PUSH(&e->inputs, input);
	if (number >= EXPR_INPUTS_MAX)
		return FAIL(p, input.at, "an expression has at most %d names", EXPR_INPUTS_MAX);
	struct expr_node *n = node_new(p, EXPR_INPUT, number, NULL);

	n->at = (unsigned)input.at;
	return n;
}

/* An expression with inputs of its own: an item of the list, or what an aggregate is taken of. */
static struct expr *parse_whole(struct parser *p)
{
	struct expr *outer = p->expr, *e = xcalloc(1, sizeof(*e));
	size_t start = p->token.at;

	p->expr = e;
	e->at = start;
	e->root = parse_choice(p);
	if (e->root && expr_read_meaning(e, p->err))
		e->root = NULL;
	if (e->root)
		e->name = e->text = text_since(p, start);
	p->expr = outer;
	if (e->root)
		return e;
	expr_free(e);
	return NULL;
}

/* Reads (A, B...) as a chain. */
static struct expr_node *parse_operands(struct parser *p, unsigned *count)
{
	struct expr_node *first = NULL, **link = &first;

	*count = 0;
	do {
		if (!advance(p) || !(*link = parse_choice(p)))
			return NULL;
		link = &(*link)->next;
		++*count;
	} while (sees(p, ","));
	return expect(p, ")") ? first : NULL;
}

static bool is_aggregate(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(aggregates); i++)
		if (streq(name, aggregates[i]))
			return true;
	return name[0] == 'p' && name[1] && !name[1 + strspn(name + 1, "0123456789.")];
}

static struct expr_node *parse_aggregate(struct parser *p, const char *name, size_t start)
{
	struct expr *argument = NULL;

	if (!advance(p))
		return NULL;
	if (streq(name, "count") && sees(p, "*")) {
		if (!advance(p))
			return NULL;
	} else if (!(streq(name, "count") && sees(p, ")")) && !(argument = parse_whole(p))) {
		return NULL;
	}
	if (expect(p, ")"))
		return input_node(
			p, (struct expr_input){ text_since(p, start), start, name, argument });
	expr_free(argument);
	return NULL;
}

static struct expr_node *parse_call(struct parser *p, const char *name, size_t start)
{
	if (is_aggregate(name))
		return parse_aggregate(p, name, start);
	for (const struct function *f = functions; f < functions + COUNT_OF(functions); f++) {
		if (!streq(name, f->name))
			continue;
		unsigned count;
		struct expr_node *operands = parse_operands(p, &count);

		if (operands && count != f->operands)
			return FAIL(p, start, "write %s(%s)", f->name, f->usage);
		return operands ? node_new(p, f->op, 0, operands) : NULL;
	}
	return FAIL(
		p, start,
		"no such function; there are abs access basename bits bucket coalesce dec float has hex "
		"int is_function pow2, and the aggregates count sum min max mean median pNN mode distinct share "
		"all bar weighted clashes");
}

static struct expr_node *constant_node(struct parser *p, struct value v, size_t at)
{
	struct expr_node *n = node_new(p, EXPR_CONSTANT, 0, NULL);

	n->constant = value_copy(v, &p->expr->arena);
	n->at = (unsigned)at;
	return n;
}

static struct expr_node *parse_operand(struct parser *p)
{
	struct expr_token token = p->token;
	const char *word = p->source + token.at;

	if (sees(p, "(")) {
		struct expr_node *inner = advance(p) ? parse_choice(p) : NULL;

		return inner && expect(p, ")") ? inner : NULL;
	}
	if (token.kind == TOKEN_END || token.kind == TOKEN_SIGN)
		return unexpected(p, "a field, a number or \"text\"");
	/* The one kind of word with a point in it: p99.9 */
	if (word[0] == 'p' && isdigit((unsigned char)word[1]) && word[token.len] == '.')
		p->token.len += strspn(word + token.len, "0123456789.");
	if (!advance(p))
		return NULL;
	if (token.kind == TOKEN_CONSTANT)
		return constant_node(p, token.value, token.at);
	if (token.kind == TOKEN_QUOTED_NAME)
		return input_node(p, (struct expr_input){
					     .name = value_to_string(token.value, &p->expr->arena),
					     .at = token.at });
	const char *name = text_since(p, token.at);

	if (sees(p, "("))
		return parse_call(p, name, token.at);
	if (streq(name, "true") || streq(name, "false"))
		return constant_node(p, value_bool(name[0] == 't'), token.at);
	if (streq(name, "absent"))
		return constant_node(p, value_absent(), token.at);
	return input_node(p, (struct expr_input){ .name = name, .at = token.at });
}

static struct expr_node *parse_unary(struct parser *p)
{
	char sign = (char)(p->token.kind == TOKEN_SIGN ? p->source[p->token.at] : 0);

	if (!sees(p, "!") && !sees(p, "-") && !sees(p, "~") && !sees(p, "+") && !sees(p, "!~"))
		return parse_operand(p);
	if (p->depth++ > EXPR_DEPTH_MAX)
		return too_deep(p);
	p->token.len = 1; /* before an operand, !~ is two signs */
	struct expr_node *n = advance(p) ? parse_unary(p) : NULL;

	p->depth--;
	if (!n || sign == '+')
		return n;
	if (sign == '!')
		return node_new(p, EXPR_NOT, 0, n);
	return node_new(p, sign == '-' ? EXPR_NEGATE : EXPR_COMPLEMENT, 0, n);
}

static struct expr_node *parse_pattern(struct parser *p, enum expr_op op, struct expr_node *subject)
{
	if (p->token.kind != TOKEN_CONSTANT || !value_is_text(p->token.value))
		return unexpected(p, "a pattern in quotes");
	struct expr_node *n = node_new(p, op, 0, subject);

	if (!n || !(n->pattern = expr_pattern_new(p->token.value, p->token.at, p->err)))
		return NULL;
	VEC_PUSH(&p->expr->patterns, n->pattern);
	n->constant = value_copy(p->token.value, &p->expr->arena);
	n->at = (unsigned)p->token.at;
	return advance(p) ? n : NULL;
}

static const struct binary *next_binary(const struct parser *p)
{
	for (size_t i = 0; i < COUNT_OF(binaries); i++)
		if (sees(p, binaries[i].sign))
			return &binaries[i];
	return NULL;
}

static struct expr_node *parse_binary(struct parser *p, unsigned loosest)
{
	struct expr_node *left = parse_unary(p);
	unsigned before = 0, count;

	for (const struct binary *b; left && (b = next_binary(p)) && b->precedence >= loosest;) {
		if (b->precedence == RELATION && before == RELATION)
			return FAIL(p, p->token.at,
				    "comparisons do not chain; write a < x && x < b");
		before = b->precedence;
		if (!advance(p))
			return NULL;
		if (b->op == EXPR_MATCH || b->op == EXPR_NO_MATCH) {
			left = parse_pattern(p, b->op, left);
			continue;
		}
		bool listed = b->op == EXPR_IN_ARRAY && sees(p, "(");

		left->next =
			listed ? parse_operands(p, &count) : parse_binary(p, b->precedence + 1);
		if (!left->next)
			return NULL;
		left = node_new(p, listed ? EXPR_IN_LIST : b->op, b->detail, left);
	}
	return left;
}

static struct expr_node *parse_choice(struct parser *p)
{
	if (p->depth++ > EXPR_DEPTH_MAX)
		return too_deep(p);
	struct expr_node *n = parse_binary(p, LOOSEST);

	if (n && sees(p, "?")) {
		if (!advance(p) || !(n->next = parse_choice(p)) || !expect(p, ":") ||
		    !(n->next->next = parse_choice(p)))
			return NULL;
		n = node_new(p, EXPR_CHOOSE, 0, n);
	}
	p->depth--;
	return n;
}

static struct expr *parse_item(struct parser *p, enum expr_syntax syntax)
{
	struct expr_token label = p->token;
	const char *after = p->source + label.at + label.len;

	after += strspn(after, " \t\n");
	bool named = syntax == EXPR_COLUMNS && after[0] == '=' && after[1] != '=' &&
		     (label.kind == TOKEN_WORD || label.kind == TOKEN_QUOTED_NAME);

	if (named) {
		p->token.len = (size_t)(after + 1 - p->source) - label.at;
		if (!advance(p))
			return NULL;
	}
	struct expr *e = parse_whole(p);

	if (!e)
		return NULL;
	if (named && label.kind == TOKEN_WORD)
		e->name = arena_copy(&e->arena, p->source + label.at, label.len);
	else if (named)
		e->name = value_to_string(label.value, &e->arena);
	else if (e->text[0] == '`' && expr_is_name(e))
		e->name = e->inputs.at[0].name;
	if (syntax == EXPR_SORT_KEYS && e->root->op == EXPR_NEGATE && e->text[0] == '-') {
		e->descending = true;
		e->root = e->root->operands;
		e->name = e->text += 1 + strspn(e->text + 1, " ");
	}
	return e;
}

int expr_parse(struct expr_list *list, const char *source, enum expr_syntax syntax,
	       struct expr_error *err)
{
	struct parser p = { .source = source, .err = err };
	struct expr *e;

	err->source = source;
	do {
		e = advance(&p) ? parse_item(&p, syntax) : NULL;
		if (e)
			VEC_PUSH(list, e);
	} while (e && syntax != EXPR_ONE && sees(&p, ","));
	if (e && p.token.kind != TOKEN_END)
		e = unexpected(&p, syntax == EXPR_ONE ? "an operator" : "an operator or a comma");
	arena_free(&p.texts);
	return e ? 0 : -1;
}

void expr_list_free(struct expr_list *list)
{
	VEC_EACH(e, list)
		expr_free(*e);
	VEC_FREE(list);
}
