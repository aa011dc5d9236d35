/* The value of an expression, and how it prints. */
#include "base/path.h"
#include "expr/function_name.h"
#include "expr/internal.h"
#include "expr/math.h"

#include <math.h>

static struct value eval_node(struct expr *e, const struct expr_node *n,
			      const struct value *inputs);

/* Most operands are leaves, which are not worth a call. */
static inline struct value eval(struct expr *e, const struct expr_node *n,
				const struct value *inputs)
{
	if (n->op == EXPR_INPUT)
		return inputs[n->detail];
	return n->op == EXPR_CONSTANT ? n->constant : eval_node(e, n, inputs);
}

static bool compares(unsigned outcomes, struct value a, struct value b)
{
	if (a.kind == VALUE_UINT && b.kind == VALUE_UINT)
		return outcomes >> (1 + COMPARE(a.u, b.u)) & 1;
	if (a.kind == VALUE_ABSENT || b.kind == VALUE_ABSENT)
		return false;
	return outcomes >> (1 + expr_compare(a, b)) & 1;
}

/* The items of an array or map, valid until the next call. Any other value is its own one item. */
static struct value_items items_of(struct expr *e, const struct value *v)
{
	if (v->kind != VALUE_NESTED)
		return (struct value_items){ .count = 1, .at = v };
	arena_reset(&e->scratch);
	return value_unnest(*v, &e->scratch);
}

static bool matches(struct expr *e, struct expr_pattern *pattern, struct value v)
{
	struct value_items items = items_of(e, &v);

	for (size_t i = 0; i < items.count; i++)
		if (value_is_text(items.at[i]) && expr_pattern_matches(pattern, items.at[i]))
			return true;
	return false;
}

static bool is_item(struct expr *e, struct value wanted, struct value array)
{
	struct value_items items = items_of(e, &array);

	for (size_t i = 0; i < items.count; i++)
		if (compares(EXPR_EQUAL, wanted, items.at[i]))
			return true;
	return false;
}

static struct value is_function(struct value sym, struct value name)
{
	if (!value_is_text(sym) || !value_is_text(name))
		return value_bool(false);
	char *function = xmemdup(name.s, name.len);
	bool matches = function_name_matches(sym.s, sym.len, function);

	free(function);
	return value_bool(matches);
}

static struct value access_of(struct value place, struct value who, struct value writes)
{
	if (value_uint_or(place, UINT64_MAX) >> (64 - EXPR_ACCESS_PLACE) || !expr_is_integer(who))
		return value_absent();
	return value_uint(place.u << EXPR_ACCESS_PLACE |
			  bits(who.u, EXPR_ACCESS_PLACE - 2, 0) << 1 | expr_is_true(writes));
}

static struct value base_name(struct value path)
{
	if (!value_is_text(path))
		return value_absent();
	const char *base = path_base_of(path.s, path.len);

	return base == path.s ? path : value_text(base, path.len - (size_t)(base - path.s));
}

static struct value bit_range(struct value v, struct value high, struct value low)
{
	if (!expr_is_integer(v) || value_uint_or(high, 64) > 63 || value_uint_or(low, 64) > high.u)
		return value_absent();
	return value_uint(bits(v.u, (unsigned)high.u, (unsigned)low.u));
}

static struct value eval_node(struct expr *e, const struct expr_node *n, const struct value *inputs)
{
	const struct expr_node *second = n->operands->next;
	struct value a = eval(e, n->operands, inputs);

	switch (n->op) {
	case EXPR_NOT:
		return value_bool(!expr_is_true(a));
	case EXPR_NEGATE:
		return expr_arithmetic('-', value_uint(0), a);
	case EXPR_COMPLEMENT:
		return expr_is_integer(a) ? value_uint(~a.u) : value_absent();
	case EXPR_ARITHMETIC:
		return expr_arithmetic((char)n->detail, a, eval(e, second, inputs));
	case EXPR_BITWISE:
		return expr_bitwise((char)n->detail, a, eval(e, second, inputs));
	case EXPR_COMPARISON:
		return value_bool(compares(n->detail, a, eval(e, second, inputs)));
	case EXPR_MATCH:
		return value_bool(matches(e, n->pattern, a));
	case EXPR_NO_MATCH:
		return value_bool(a.kind != VALUE_ABSENT && !matches(e, n->pattern, a));
	case EXPR_IN_LIST:
		while (second && !compares(EXPR_EQUAL, a, eval(e, second, inputs)))
			second = second->next;
		return value_bool(second);
	case EXPR_IN_ARRAY:
		return value_bool(is_item(e, a, eval(e, second, inputs)));
	case EXPR_AND:
		return value_bool(expr_is_true(a) && expr_is_true(eval(e, second, inputs)));
	case EXPR_OR:
		return value_bool(expr_is_true(a) || expr_is_true(eval(e, second, inputs)));
	case EXPR_CHOOSE:
		return eval(e, expr_is_true(a) ? second : second->next, inputs);
	case EXPR_ABS:
		return expr_abs(a);
	case EXPR_BASENAME:
		return base_name(a);
	case EXPR_BITS:
		return bit_range(a, eval(e, second, inputs), eval(e, second->next, inputs));
	case EXPR_BUCKET:
		return expr_bucket(a, eval(e, second, inputs));
	case EXPR_COALESCE:
		return a.kind == VALUE_ABSENT ? eval(e, second, inputs) : a;
	case EXPR_IS_FUNCTION:
		return is_function(a, eval(e, second, inputs));
	case EXPR_ACCESS:
		return access_of(a, eval(e, second, inputs), eval(e, second->next, inputs));
	case EXPR_FLOAT:
		return expr_is_number(a) ? value_float(expr_to_float(a)) : value_absent();
	case EXPR_HAS:
		return value_bool(a.kind != VALUE_ABSENT);
	case EXPR_INT:
		return expr_floor(a.kind == VALUE_FLOAT ? value_float(trunc(a.f)) : a);
	case EXPR_POW2:
		return expr_pow2(a);
	default:
		return a;
	}
}

struct value expr_eval(struct expr *e, const struct value *inputs)
{
	return eval(e, e->root, inputs);
}

static enum hint hint_of(const struct expr_node *n, const enum hint *inputs)
{
	const struct expr_node *operand = n->op == EXPR_CHOOSE ? n->operands->next : n->operands;
	enum hint hint = HINT_DEC;

	if (n->op == EXPR_INPUT)
		return inputs[n->detail] ? inputs[n->detail] : HINT_DEC;
	if (n->op < EXPR_NEGATE)
		return n->op == EXPR_HEX ? HINT_HEX : HINT_DEC;
	for (; operand; operand = operand->next) {
		enum hint own = hint_of(operand, inputs);

		hint = MAX(hint, own);
	}
	/* What is divided or masked out of a time is no longer nanoseconds. */
	if (hint == HINT_TIME && (n->op == EXPR_BITWISE || n->op == EXPR_BITS ||
				  (n->op == EXPR_ARITHMETIC && n->detail == '/')))
		return HINT_DEC;
	return hint;
}

enum hint expr_hint(const struct expr *e, const enum hint *inputs)
{
	return hint_of(e->root, inputs);
}

bool expr_is_name(const struct expr *e)
{
	return e->root->op == EXPR_INPUT;
}
