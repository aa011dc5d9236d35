/* What is kept for each key group while rows go by. Aggregates that need the same share one. */
#ifndef TRACE_STAT_MEASURE_H
#define TRACE_STAT_MEASURE_H
#include "sum.h"
#include "value_counts.h"

#include "expr/key_groups.h"

enum measure_kind { MEASURE_COUNT, MEASURE_SUM, MEASURE_MIN, MEASURE_MAX, MEASURE_VALUES };

struct measure {
	enum measure_kind kind;
	char *name;	       /* such as values(lat_total); its field in partial rows */
	struct expr *argument; /* NULL for a count of all rows */
	enum hint hint;
	bool met_text;	 /* a sum had to leave out values that are not numbers */
	uint64_t merged; /* rows that partial results have added to `value_counts` */

	/* One of these, by kind. */
	VEC(uint64_t) counts;
	VEC(struct sum) sums;
	VEC(struct value) extremes; /* which own their bytes */
	struct value_counts value_counts;
};

/* Makes room for this many key groups. */
void measure_reserve(struct measure *m, size_t groups);
void measure_table(struct measure *m, struct table *t, const struct row_groups *row_groups,
		   const struct key_parts *parts);
/* Offers a present value to a minimum or maximum. */
void measure_extreme(struct measure *m, uint32_t group, struct value v);
void measure_free(struct measure *m);
#endif
