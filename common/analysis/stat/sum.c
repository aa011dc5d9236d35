/* Exact sums of integers and floats. */
#include "analysis/stat/measure.h"

#include "base/cursor.h"

#include <math.h>

/*
 * Floats are added into one long two's complement number, in limbs of 32 bits. Bit UNIT_BIT is
 * worth 1, so every double fits exactly, and there are over 64 bits more to carry into.
 */
enum { LIMBS = 70, UNIT_BIT = 1074, MANTISSA_BITS = 52, NOT_FINITE = 0x7ff };
enum { MET_INFINITY = 1, MET_MINUS_INFINITY = 2, MET_NAN = MET_INFINITY | MET_MINUS_INFINITY };

struct float_sum {
	uint32_t met; /* the values that are not finite, as MET_ bits */
	uint32_t limbs[LIMBS];
};

/* `n` has at most 90 bits. */
static void add_at(struct float_sum *s, wide_int n, unsigned bit)
{
	wide_int carry = n * ((wide_int)1 << bit % 32);

	for (unsigned i = bit / 32; carry && i < LIMBS; i++, carry >>= 32) {
		carry += s->limbs[i];
		s->limbs[i] = (uint32_t)carry;
	}
}

static struct float_sum *floats_of(struct sum *s)
{
	if (!s->floats)
		s->floats = xcalloc(1, sizeof(*s->floats));
	return s->floats;
}

void sum_add_float(struct sum *s, double f, uint64_t times)
{
	uint64_t word = load64(&f);
	unsigned exponent = (unsigned)bits(word, 62, MANTISSA_BITS);
	wide_int n = bits(word, MANTISSA_BITS - 1, 0) | (uint64_t)(exponent > 0) << MANTISSA_BITS;
	unsigned bit = exponent ? exponent - 1 : 0;

	if (exponent == NOT_FINITE) {
		floats_of(s)->met |= isnan(f) ? MET_NAN : f > 0 ? MET_INFINITY : MET_MINUS_INFINITY;
		return;
	}
	n = f < 0 ? -n : n;
	add_at(floats_of(s), n * (uint32_t)times, bit);
	add_at(floats_of(s), n * (times >> 32), bit + 32);
}

static double nearest_float(struct float_sum s)
{
	bool negative = s.limbs[LIMBS - 1] >> 31;
	wide_uint top = 0;
	int i = LIMBS;

	if (s.met)
		return s.met == MET_NAN ? NAN : s.met == MET_INFINITY ? INFINITY : -INFINITY;
	if (negative) {
		for (unsigned k = 0; k < LIMBS; k++)
			s.limbs[k] = ~s.limbs[k];
		add_at(&s, 1, 0);
	}
	while (i > 0 && top >> 64 == 0)
		top = top << 32 | s.limbs[--i];
	/* The rest only decides a tie. */
	for (int k = 0; k < i; k++)
		top |= s.limbs[k] != 0;
	return ldexp(negative ? -(double)top : (double)top, 32 * i - UNIT_BIT);
}

struct value sum_total(const struct sum *s)
{
	if (!s->count)
		return value_absent();
	if (!s->floats)
		return expr_from_wide(s->integers);
	struct float_sum all = *s->floats;

	add_at(&all, (uint64_t)s->integers, UNIT_BIT);
	add_at(&all, s->integers >> 64, UNIT_BIT + 64);
	return value_float(nearest_float(all));
}

void sum_pack(const struct sum *s, struct buf *out)
{
	buf_add(out, &s->count, sizeof(s->count));
	buf_add(out, &s->integers, sizeof(s->integers));
	if (s->floats)
		buf_add(out, s->floats, sizeof(*s->floats));
}

bool sum_merge(struct sum *s, struct value packed)
{
	if (packed.kind != VALUE_BIN)
		return false;
	struct cursor c = cursor_over(packed.s, packed.len);
	uint64_t count = cursor_u64(&c), low = cursor_u64(&c);
	int64_t high = (int64_t)cursor_u64(&c);

	if (c.overrun || (c.left && c.left != sizeof(struct float_sum)) ||
	    count > INT64_MAX - s->count || high > (int64_t)count || high < -(int64_t)count ||
	    (high == (int64_t)count && low))
		return false;
	s->count += count;
	s->integers += high * ((wide_int)1 << 64) + low;
	if (!c.left)
		return true;
	floats_of(s)->met |= cursor_u32(&c) & MET_NAN;
	for (unsigned i = 0; i < LIMBS; i++)
		add_at(s->floats, cursor_u32(&c), 32 * i);
	return true;
}
