/*
 * A query as trace-stat(1) takes it, and what has been gathered for it. In this folder, "group"
 * alone always means a key group of --by (expr/key_groups.h), never a row group.
 */
#ifndef ANALYSIS_STAT_QUERY_H
#define ANALYSIS_STAT_QUERY_H
#include "analysis/stat/measure.h"
#include "stream/writer.h"

/* The options that make a query. Those before QUERY_AGG decide what is gathered. */
enum query_option {
	QUERY_TYPE,
	QUERY_BY,
	QUERY_PER,
	QUERY_WEIGHT,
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

/* Of a column over all groups, where those are finished in parts. */
struct column_total {
	const char *name;
	struct sum sum, next_sum; /* the first is from the last pass */
	double most, next_most;
};

struct query {
	const char *options[QUERY_OPTIONS]; /* NULL where not given */

	struct expr_list keys; /* those of --per are the first, and a histogram's is the last */
	size_t per_keys;
	struct expr_list aggregates, having, order, weight;
	bool met_bad_weight;
	struct value bucket; /* absent for powers of two */
	uint64_t top;
	VEC(struct measure) measures;
	struct expr_list
		over_rows; /* borrows the keys, the weight and the arguments of the measures */

	struct key_groups groups;
	struct overflow *overflow;	 /* NULL until groups have gone to disk */
	VEC(struct column_total) totals; /* for those */
	enum hint key_hints[QUERY_COLUMNS_MAX];
	struct value
		recorded; /* for --merge, once it is planned: the `query` of the partial rows */

	/* For the user to hear of, once the result is written. */
	struct keyset rounded; /* the names of the sums that do not fit in 64 bits */
	bool is_doubted;       /* a comparison cannot match, so no result was written */
	struct expr_error doubt;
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
		AGGREGATE_MODE,
		AGGREGATE_CLASHES,
		AGGREGATE_SHARE, /* from here on they depend on all groups */
		AGGREGATE_ALL,
		AGGREGATE_BAR,
	} kind;
	uint64_t rank;		 /* of a percentile, out of RANK_ALL */
	size_t item;		 /* of a mode: its place in the measure's `together` */
	struct measure *measure; /* NULL for a share or a bar of another column */
};

enum { RANK_ALL = 100000000 };

/* Makes a query of the options, whose texts must last. */
int query_init(struct query *q, const char *const *options, struct expr_error *complaint);
/* Then checks the names that they use, and sets up the measures. */
int query_plan(struct query *q, struct expr_error *complaint);
/* What an input of a planned expression means, if it is not a column. Valid until the next call. */
struct aggregate query_aggregate(struct query *q, const struct expr_input *input);
struct measure *query_measure(struct query *q, const char *name);
/* Whether a key, or one of the first aggregates, has this name. */
bool query_has_column(const struct query *q, size_t aggregates, const char *name);

/* Numbers the group that has these keys. */
uint32_t query_group(struct query *q, const struct value *keys);
void query_forget_groups(struct query *q);
void query_add_table(struct query *q, struct table *t);
/* Writes the `stat` rows. */
int query_write(struct query *q, struct writer *out, struct error *err);
void query_free(struct query *q);

struct result_column {
	const char *name;
	struct value *values;
	enum hint hint;
	bool shown;
	bool descending; /* as a sort key */
	bool is_amount;	 /* it would be 0 for a group of no rows */
};

/* result.c: finished columns, with a row for each group. */
struct result {
	uint32_t rows, room;
	size_t key_count; /* the keys are the first columns */
	VEC(struct result_column) columns;
	struct arena arena;
};

static inline struct result result_of(uint32_t rows, size_t key_count)
{
	return (struct result){ .rows = rows, .key_count = key_count };
}

/* A hidden column of absent values, which is not yet in the result. */
struct result_column result_column(struct result *r, const char *name, enum hint hint);
/* Adds the column under this name, which must last. */
void result_show(struct result *r, const char *name, struct result_column column);
/* The newest column of that name, or NULL. Valid until a column is added. */
struct result_column *result_find(struct result *r, const char *name);
/* The expression's text, or else each of its inputs, must name a column. */
struct result_column result_evaluate(struct result *r, struct expr *e);

/* The rows in the order of these columns and then of the keys, in the arena. */
uint32_t *result_order(struct result *r, const struct result_column *by, size_t count);
/*
 * Writes the rows that --having and --top keep, in the order of --sort. Without that they go by
 * `default_order`, falling, or if it is NULL by the keys.
 */
void result_write(struct result *r, struct query *q, const struct result_column *default_order,
		  struct writer *out);
/* Appends those rows of `from` that result_write could write, and one more. */
void result_keep_best(struct result *to, struct result *from, struct query *q,
		      const struct result_column *default_order);
void result_free(struct result *r);

/* finalize.c: the columns of the groups that are in memory. */
struct result finalize(struct query *q);
const struct result_column *finalize_default_order(struct result *r, const struct query *q);
/* For groups in parts: how often all must be finished until shares are right. */
unsigned finalize_passes(const struct query *q);
void finalize_next_pass(struct query *q);

/* overflow.c */
bool overflow_is_due(const struct query *q);
int overflow_add(struct query *q, struct error *err);
/* Writes the stat rows. */
int overflow_finalize(struct query *q, struct writer *out, struct error *err);
void overflow_free(struct query *q);

/* partial.c: writes the groups as `partial` rows, which another trace-stat can add to its own. */
void partial_write(struct query *q, struct writer *out);
/* The same, with each group going to one of the writers by its keys. */
void partial_write_parts(struct query *q, struct writer *const *parts, size_t count);
int partial_add(struct query *q, struct table *t, struct error *err);
/* Adds the rows of another process. The first call plans the query from their options, which the
 * `given` overrule. */
int partial_merge(struct query *q, const char *const *given, struct table *t, struct error *err);
#endif
