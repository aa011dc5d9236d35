/* What is kept for each key group while rows go by. Aggregates that need the same share one. */
#ifndef ANALYSIS_STAT_MEASURE_H
#define ANALYSIS_STAT_MEASURE_H
#include "expr/key_groups.h"
#include "expr/math.h"

/* sum.c: exact, so that neither the order of rows nor shards change a digit. Zeros are empty. */
struct sum {
	wide_int integers;
	uint64_t count;
	struct float_sum *floats;
};

void sum_add_float(struct sum *s, double f, uint64_t times);

#define SUM_TIMES_MAX ((UINT64_C(1) << 48) - 1)

/* `v` must be a number, and `times` at most SUM_TIMES_MAX. */
static inline void sum_add(struct sum *s, struct value v, uint64_t times)
{
	if (v.kind == VALUE_FLOAT)
		sum_add_float(s, v.f, times);
	else
		s->integers += expr_to_wide(v) * times;
	s->count += times;
}

/* Absent if nothing was added. The nearest float if a float was, or if it passes 64 bits. */
struct value sum_total(const struct sum *s);

void sum_pack(const struct sum *s, struct buf *out);
/* Adds what sum_pack wrote. False if it cannot have written that. */
bool sum_merge(struct sum *s, struct value packed);

struct value_count {
	uint64_t code; /* the value's bits, or its number in `texts` */
	uint64_t count;
	uint32_t group;
	enum value_kind kind;
};

/* value_counts.c: how often each value occurred in each key group. All zeros is empty. */
struct value_counts {
	HASH_MAP(struct value_count) map;
	struct keyset texts;
};

/* `v` must be present, and `times` not 0. */
void value_counts_add(struct value_counts *t, uint32_t group, struct value v, uint64_t times);
/*
 * Moves the items to the first `map.used` slots, in order of key group and then value. Nothing can
 * be added after it.
 */
void value_counts_sort(struct value_counts *t);
struct value value_counts_value(const struct value_counts *t, const struct value_count *item);

enum measure_kind { MEASURE_COUNT, MEASURE_SUM, MEASURE_MIN, MEASURE_MAX, MEASURE_VALUES };

struct measure {
	enum measure_kind kind;
	char *name;	       /* such as values(lat_total); its field in partial rows */
	struct expr *argument; /* NULL for a count of all rows, and for modes */
	struct expr_list
		together; /* borrows the arguments of the modes; a value is an array of theirs */
	bool is_weighted; /* each row counts as often as --weight says */
	enum hint hint;
	bool met_text;	 /* a sum had to leave out values that are not numbers */
	uint64_t merged; /* rows that partial results have added to `value_counts` */

	/* One of these, by kind. */
	VEC(uint64_t) counts;
	VEC(struct sum) sums;
	VEC(struct value) extremes; /* which own their bytes */
	struct value_counts value_counts;
};

/* What each row of a table stands for. */
struct weights {
	const uint64_t *of_row_group; /* NULL if all have the same */
	uint32_t of_all;
};

/* Makes room for this many key groups. */
void measure_reserve(struct measure *m, size_t groups);
void measure_forget(struct measure *m);
void measure_free(struct measure *m);
void measure_table(struct measure *m, struct table *t, const struct row_groups *row_groups,
		   const struct key_parts *parts, struct weights weights);
/* Offers a present value to a minimum or maximum. */
void measure_extreme(struct measure *m, uint32_t group, struct value v);
#endif
