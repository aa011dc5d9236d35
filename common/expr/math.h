/* What the expression language makes of values: truth, order and arithmetic. */
#ifndef EXPR_MATH_H
#define EXPR_MATH_H
#include "table/value.h"

/* Holds any integer value, and the sum of 2^63 of them. */
__extension__ typedef __int128 wide_int;
__extension__ typedef unsigned __int128 wide_uint;

/* A boolean counts as 0 or 1. */
static inline bool expr_is_integer(struct value v)
{
	return v.kind >= VALUE_BOOL && v.kind <= VALUE_INT;
}

static inline bool expr_is_number(struct value v)
{
	return v.kind >= VALUE_BOOL && v.kind <= VALUE_FLOAT;
}

static inline wide_int expr_to_wide(struct value v)
{
	return v.kind == VALUE_INT ? (wide_int)v.i : (wide_int)v.u;
}

/* An integer if it fits 64 bits, and else the nearest float. */
static inline struct value expr_from_wide(wide_int n)
{
	if (n < INT64_MIN || n > (wide_int)UINT64_MAX)
		return value_float((double)n);
	return n < 0 ? value_int((int64_t)n) : value_uint((uint64_t)n);
}

static inline double expr_to_float(struct value v)
{
	return v.kind == VALUE_FLOAT ? v.f : v.kind == VALUE_INT ? (double)v.i : (double)v.u;
}

/* False for absent, zero, and an empty text, array or map. */
bool expr_is_true(struct value v);

enum { EXPR_UNORDERED = 2 };
/* -1, 0 or 1 for two numbers or two texts, 0 for the same array or map, else EXPR_UNORDERED. */
int expr_compare(struct value a, struct value b);

/* A total order: numbers, texts, arrays and maps, absent. It is 0 only if value_same. */
int expr_order_any(struct value a, struct value b);

static inline int expr_order(struct value a, struct value b)
{
	return a.kind == VALUE_UINT && b.kind == VALUE_UINT ? COMPARE(a.u, b.u)
							    : expr_order_any(a, b);
}

/* The same for a sort key. Absent comes last in both directions. */
static inline int expr_order_key(struct value a, struct value b, bool descending)
{
	bool reverse = descending && a.kind != VALUE_ABSENT && b.kind != VALUE_ABSENT;

	return reverse ? expr_order(b, a) : expr_order(a, b);
}

/* `op` is one of + - * / %. Integers never wrap. */
struct value expr_arithmetic(char op, struct value a, struct value b);
/* `op` is one of & | ^, or < or > for a shift. These work on 64 bits. */
struct value expr_bitwise(char op, struct value a, struct value b);
struct value expr_abs(struct value v);
/* The greatest integer that is not above the number. */
struct value expr_floor(struct value v);
/* The greatest multiple of `width` that is not above `v`. */
struct value expr_bucket(struct value v, struct value width);
/* The greatest of 0, 1, 2, 4... and -1, -2, -4... that is not above `v`. */
struct value expr_pow2(struct value v);
#endif
