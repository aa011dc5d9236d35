/*
 * What the user asked of trace-stat, and what has been gathered for it. In this folder, "group"
 * alone always means a key group of --by (expr/key_groups.h), never a row group.
 */
#ifndef TRACE_STAT_QUERY_H
#define TRACE_STAT_QUERY_H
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

struct query {
	const char *options[QUERY_OPTIONS]; /* NULL where not given */

	struct expr_list keys; /* a histogram's is the last */
	struct expr_list aggregates, having, order;
	struct value bucket; /* absent for powers of two */
	uint64_t top;
	VEC(struct measure) measures;
	struct expr_list over_rows; /* borrows the keys and the arguments of the measures */

	struct key_groups groups;
	enum hint key_hints[QUERY_COLUMNS_MAX];

	struct value recorded; /* for --merge: the `query` of the first partial row, or absent */
	struct arena texts;    /* of that */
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

/* Makes a query of the options, whose texts must last. Free it even after a failure. */
int query_init(struct query *q, const char *const *options, struct expr_complaint *complaint);
/* Then checks the names that they use, and sets up the measures. */
int query_plan(struct query *q, struct expr_complaint *complaint);
/* What an input of a planned expression means, if it is not a column. Valid until the next call. */
struct aggregate query_aggregate(struct query *q, const struct expr_input *input);
struct measure *query_measure(struct query *q, const char *name);
void query_free(struct query *q);

/* Numbers the group that has these keys. */
uint32_t query_group(struct query *q, const struct value *keys);
void query_add_table(struct query *q, struct table *t);

/* finalize.c: writes the stat rows. */
void finalize_write(struct query *q, struct writer *out);

/* partial.c: writes the groups as `partial` rows, which another trace-stat can add to its own. */
void partial_write(struct query *q, struct writer *out);
/* Adds such rows. The first call plans the query from their options, which the `given` overrule. */
int partial_merge(struct query *q, const char *const *given, struct table *t, struct error *err);

/* compare.c: takes keys, --having, --sort and --top from the query. Returns the exit status. */
int compare_run(const struct query *q, char *old_file, char *new_file);
#endif
