/* What the user asked of trace-stat, and the groups that have been gathered for it. */
#ifndef STAT_QUERY_H
#define STAT_QUERY_H
#include "measure.h"

#include "stream/writer.h"
#include "tool/expr_options.h"

/* The options that make a query. Those before QUERY_AGG decide which rows form a group. */
enum query_option {
	QUERY_TYPE,
	QUERY_BY,
	QUERY_HISTOGRAM,
	QUERY_BUCKET,
	QUERY_AGG,
	QUERY_HAVING,
	QUERY_SORT,
	QUERY_TOP,
	QUERY_OPTIONS,
};

extern const char *const query_option_names[QUERY_OPTIONS];

/* Keys, aggregates and measures each become a field. */
enum { QUERY_COLUMNS_MAX = 120 };

/* All zeros, and then `options`, which are NULL where not given. */
struct query {
	const char *options[QUERY_OPTIONS];

	struct expr_list keys; /* a histogram's is the last */
	struct expr_list aggregates, having, order;
	struct value bucket; /* absent for powers of two */
	uint64_t top;
	VEC(struct measure) measures;
	struct expr_list over_rows; /* borrows the keys and the arguments of the measures */

	struct expr_groups groups;
	enum hint key_hints[QUERY_COLUMNS_MAX];
};

/* An aggregate, as a function of a measure or of another column. */
struct aggregate {
	enum {
		AGGREGATE_COUNT,
		AGGREGATE_SUM,
		AGGREGATE_MEAN,
		AGGREGATE_EXTREME,
		AGGREGATE_DISTINCT,
		AGGREGATE_PERCENTILE,
		AGGREGATE_SHARE,
		AGGREGATE_BAR,
	} kind;
	uint64_t rank;		 /* of a percentile, out of RANK_ALL */
	struct measure *measure; /* NULL for a share or a bar of another column */
};

enum { RANK_ALL = 100000000 };

/* Parses the options alone. */
int query_parse(struct query *q, struct expr_complaint *complaint);
/* Then checks the names that they use, and sets up the measures. */
int query_plan(struct query *q, struct expr_complaint *complaint);
/* What an input of a planned expression means, if it is no column. Valid until the next call. */
struct aggregate query_aggregate(struct query *q, const struct expr_input *input);
struct measure *query_measure(struct query *q, const char *name);
void query_free(struct query *q);

/* Numbers the group that has these keys. */
uint32_t query_group(struct query *q, const struct value *keys);
void query_add_table(struct query *q, struct table *t);

/* answer.c: writes the stat rows. */
void answer_write(struct query *q, struct writer *out);
#endif
