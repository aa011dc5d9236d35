/* Turns counter ticks into perf's clock, by the numbers in a capture's TIME_CONV record. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H
#include "base/util.h"

struct clock {
	bool known;
	bool is_short; /* the counter wraps at `mask`, and stood at `cycles` when recording began */
	uint64_t shift, mult, zero, cycles, mask;
};

/* A counter that starts at zero. It is not known if the rate is 0. */
static inline struct clock clock_of_rate(uint64_t hertz)
{
	struct clock c = { .known = hertz, .shift = 31 };

	if (!hertz)
		return (struct clock){ 0 };
	/* Rounding up makes a whole second come out whole. `mult` must leave room for a product. */
	while ((c.mult = ((UINT64_C(1000000000) << c.shift) + hertz - 1) / hertz) >>
		       (64 - c.shift) &&
	       c.shift > 1)
		c.shift--;
	return c;
}

/* The arithmetic wraps on purpose: `zero` is often a negative number. */
static inline uint64_t clock_nanoseconds(const struct clock *c, uint64_t ticks)
{
	unsigned shift = c->shift & 63;

	if (c->is_short)
		ticks = c->cycles + ((ticks - c->cycles) & c->mask);
	uint64_t rest = ticks & ((UINT64_C(1) << shift) - 1);

	return c->zero + (ticks >> shift) * c->mult + ((rest * c->mult) >> shift);
}
#endif
