/* Exact sums, so that the order of the rows and the cut of the shards cannot change a digit. */
#ifndef TRACE_STAT_SUM_H
#define TRACE_STAT_SUM_H
#include "expr/math.h"

/* All zeros is empty. */
struct sum {
	wide_int integers;
	uint64_t count;
	struct float_sum *floats;
};

void sum_add_float(struct sum *s, double f, uint32_t times);

/* `v` must be a number. */
static inline void sum_add(struct sum *s, struct value v, uint32_t times)
{
	if (v.kind == VALUE_FLOAT)
		sum_add_float(s, v.f, times);
	else
		s->integers += expr_to_wide(v) * times;
	s->count += times;
}

/* Absent if nothing was added. The nearest float if a float was, or if it passes 64 bits. */
struct value sum_total(const struct sum *s);
struct value sum_mean(const struct sum *s);

void sum_pack(const struct sum *s, struct buf *out);
/* Adds what sum_pack wrote. False if it cannot have written that. */
bool sum_merge(struct sum *s, struct value packed);
void sum_free(struct sum *s);
#endif
