/* The quick integer writers agree with printf. */
#include "base/number.h"

#include "tap.h"

static bool agrees(uint64_t n)
{
	struct buf got = { 0 }, want = { 0 };

	number_add_decimal(&got, n);
	number_add_address(&got, n);
	number_add_signed(&got, (int64_t)n);
	number_add_seconds(&got, n);
	buf_printf(&want, "%" PRIu64 "0x%" PRIx64 "%" PRId64 "%" PRIu64 ".%09" PRIu64, n, n,
		   (int64_t)n, n / 1000000000, n % 1000000000);
	bool same = streq(buf_string(&got), buf_string(&want));

	buf_free(&got);
	buf_free(&want);
	return same;
}

static bool float_reads(double f, const char *text)
{
	struct buf got = { 0 };

	number_add_float(&got, f);
	bool same = streq(buf_string(&got), text);

	buf_free(&got);
	return same;
}

int main(void)
{
	bool edges = true, fours = true, random = true;

	for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10)
		edges &= agrees(power - 1) && agrees(power) && agrees(power + 1);
	for (unsigned bit = 0; bit < 64; bit++)
		edges &= agrees(UINT64_C(1) << bit) && agrees(UINT64_MAX >> bit);
	tap_ok(edges, "numbers at each change of length");
	for (uint64_t n = 0; n < 10000; n++)
		fours &= agrees(n) && agrees(n * 10001);
	tap_ok(fours, "every group of four digits, in both halves of a step");
	for (int i = 0; i < 20000; i++)
		random &= agrees(tap_random() >> tap_below(64));
	tap_ok(random, "random numbers");
	tap_ok(float_reads(2, "2.0") && float_reads(0.1, "0.1") && float_reads(1e300, "1e+300") &&
		       float_reads(0.1 + 0.2, "0.30000000000000004"),
	       "a float is exact and short, and never looks like an integer");
	return tap_finish();
}
