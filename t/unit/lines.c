/* Blocks of numbers are written as they would be row by row, wherever their digits change. */
#include "../fuzz/rendered.h"

#include "tap.h"

enum { ROWS = 700 };

/* The numbers rise by `step` through `middle`. Each `gap`-th is absent, unless that is 0. */
static bool renders(uint64_t middle, uint64_t step, unsigned gap)
{
	static const char *const fields[] = { "time", "pc", "lat_total" };
	struct table *t = table_new();
	uint64_t values[ROWS];
	uint8_t present[ROWS];

	for (unsigned i = 0; i < ROWS; i++) {
		values[i] = middle + (i - (uint64_t)ROWS / 2) * step;
		present[i] = !gap || i % gap;
	}
	table_reset(t, "spe", ROWS);
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		table_add(t, fields[i], PLACE_ROW,
			  column_of_uints(&t->arena, values, present, ROWS));
	bool well = renders_well(t);

	table_free(t);
	return well;
}

static bool renders_around(uint64_t middle)
{
	return renders(middle, 1, 0) && renders(middle, UINT64_MAX, 3) &&
	       renders(middle, 777777, 2) && renders(middle, UINT64_C(1) << 63 | 1, 0);
}

int main(void)
{
	bool tens = true, twos = true;

	for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10)
		tens &= renders_around(power) && renders_around(3 * power + 400);
	for (unsigned shift = 0; shift < 64; shift += 7)
		twos &= renders_around(UINT64_C(1) << shift);
	tap_ok(tens, "around the powers of ten");
	tap_ok(twos, "around the powers of two");
	return tap_finish();
}
