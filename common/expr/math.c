#include "expr/math.h"

#include <math.h>

enum { MSGPACK_EMPTY_MAP = 0x80, MSGPACK_EMPTY_ARRAY = 0x90 };

bool expr_is_true(struct value v)
{
	switch (v.kind) {
	case VALUE_ABSENT:
		return false;
	case VALUE_FLOAT:
		return v.f != 0;
	case VALUE_STR:
	case VALUE_BIN:
		return v.len;
	case VALUE_NESTED:
		return (uint8_t)v.s[0] != MSGPACK_EMPTY_MAP &&
		       (uint8_t)v.s[0] != MSGPACK_EMPTY_ARRAY;
	default:
		return v.u;
	}
}

static bool is_nan(struct value v)
{
	return v.kind == VALUE_FLOAT && isnan(v.f);
}

/* Exact, where turning the integer into a float would round it. */
static int compare_integer_to_float(wide_int n, double f)
{
	if (fabs(f) > 0x1p65)
		return f > 0 ? -1 : 1;
	wide_int whole = (wide_int)f;

	return n != whole ? COMPARE(n, whole) : COMPARE(trunc(f), f);
}

static int compare_numbers(struct value a, struct value b)
{
	if (a.kind == VALUE_FLOAT && b.kind == VALUE_FLOAT)
		return COMPARE(a.f, b.f);
	if (b.kind == VALUE_FLOAT)
		return compare_integer_to_float(expr_to_wide(a), b.f);
	if (a.kind == VALUE_FLOAT)
		return -compare_integer_to_float(expr_to_wide(b), a.f);
	return COMPARE(expr_to_wide(a), expr_to_wide(b));
}

static int compare_bytes(struct value a, struct value b)
{
	int order = a.len && b.len && a.s != b.s ? memcmp(a.s, b.s, MIN(a.len, b.len)) : 0;

	return order ? COMPARE(order, 0) : COMPARE(a.len, b.len);
}

int expr_compare(struct value a, struct value b)
{
	if (expr_is_number(a) && expr_is_number(b))
		return is_nan(a) || is_nan(b) ? EXPR_UNORDERED : compare_numbers(a, b);
	if (value_is_text(a) && value_is_text(b))
		return compare_bytes(a, b);
	return a.kind == VALUE_NESTED && value_same(a, b) ? 0 : EXPR_UNORDERED;
}

enum rank { RANK_NUMBER, RANK_NAN, RANK_TEXT, RANK_NESTED, RANK_ABSENT };

static enum rank rank_of(struct value v)
{
	if (expr_is_number(v))
		return is_nan(v) ? RANK_NAN : RANK_NUMBER;
	if (value_is_text(v))
		return RANK_TEXT;
	return v.kind == VALUE_NESTED ? RANK_NESTED : RANK_ABSENT;
}

int expr_order_any(struct value a, struct value b)
{
	enum rank rank = rank_of(a), other = rank_of(b);
	int order = 0;

	if (rank != other || rank == RANK_ABSENT)
		return COMPARE(rank, other);
	if (rank == RANK_NUMBER)
		order = compare_numbers(a, b);
	else if (rank != RANK_NAN)
		order = compare_bytes(a, b);
	if (!order)
		order = COMPARE(a.kind, b.kind);
	/* Only the two zeros, and NaNs, are still to be told apart. */
	return order || a.kind != VALUE_FLOAT ? order : COMPARE(a.i, b.i);
}

static struct value float_arithmetic(char op, double a, double b)
{
	if (b == 0 && (op == '/' || op == '%'))
		return value_absent();
	double result = op == '+'   ? a + b
			: op == '-' ? a - b
			: op == '*' ? a * b
			: op == '/' ? a / b
				    : fmod(a, b);

	return isnan(result) ? value_absent() : value_float(result);
}

struct value expr_arithmetic(char op, struct value a, struct value b)
{
	if (!expr_is_number(a) || !expr_is_number(b))
		return value_absent();
	if (a.kind == VALUE_FLOAT || b.kind == VALUE_FLOAT)
		return float_arithmetic(op, expr_to_float(a), expr_to_float(b));
	wide_int x = expr_to_wide(a), y = expr_to_wide(b);

	switch (op) {
	case '+':
		return expr_from_wide(x + y);
	case '-':
		return expr_from_wide(x - y);
	case '*': {
		double rough = expr_to_float(a) * expr_to_float(b);

		return fabs(rough) > 0x1p100 ? value_float(rough) : expr_from_wide(x * y);
	}
	default:
		return y ? expr_from_wide(op == '/' ? x / y : x % y) : value_absent();
	}
}

struct value expr_bitwise(char op, struct value a, struct value b)
{
	if (!expr_is_integer(a) || !expr_is_integer(b))
		return value_absent();
	switch (op) {
	case '&':
		return value_uint(a.u & b.u);
	case '|':
		return value_uint(a.u | b.u);
	case '^':
		return value_uint(a.u ^ b.u);
	default:
		if (b.kind == VALUE_INT)
			return value_absent();
		if (op == '>')
			return expr_from_wide(expr_to_wide(a) >> MIN(b.u, 64));
		if (a.kind == VALUE_INT)
			return value_int(b.u < 64 ? (int64_t)(a.u << b.u) : 0);
		return value_uint(b.u < 64 ? a.u << b.u : 0);
	}
}

struct value expr_abs(struct value v)
{
	return expr_arithmetic(expr_compare(v, value_uint(0)) == -1 ? '-' : '+', value_uint(0), v);
}

struct value expr_floor(struct value v)
{
	if (expr_is_integer(v))
		return expr_from_wide(expr_to_wide(v));
	if (v.kind != VALUE_FLOAT || !isfinite(v.f))
		return value_absent();
	return fabs(v.f) > 0x1p65 ? v : expr_from_wide((wide_int)floor(v.f));
}

struct value expr_bucket(struct value v, struct value width)
{
	if (!expr_is_number(v) || expr_compare(width, value_uint(0)) != 1)
		return value_absent();
	if (width.kind != VALUE_FLOAT)
		v = expr_floor(v);
	if (v.kind == VALUE_ABSENT)
		return v;
	if (v.kind == VALUE_FLOAT || width.kind == VALUE_FLOAT) {
		double step = expr_to_float(width);

		return float_arithmetic('*', floor(expr_to_float(v) / step), step);
	}
	wide_int n = expr_to_wide(v), rest = n % width.u;

	return expr_from_wide(n - (rest < 0 ? rest + width.u : rest));
}

struct value expr_pow2(struct value v)
{
	v = expr_floor(v);
	if (v.kind == VALUE_UINT && v.u)
		return value_uint(UINT64_C(1) << (63 - __builtin_clzll(v.u)));
	if (v.kind == VALUE_INT && v.i < -1)
		return value_int((int64_t)(UINT64_MAX << (64 - __builtin_clzll(~v.u))));
	if (v.kind == VALUE_FLOAT) {
		double below = copysign(ldexp(1, ilogb(v.f)), v.f);

		return value_float(below > v.f ? 2 * below : below);
	}
	return v;
}
