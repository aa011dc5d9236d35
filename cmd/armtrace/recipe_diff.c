/* armtrace diff: cost by function in two captures, with the largest changes first. */
#include "recipes.h"

/* The sum that stands for the cost, in rows of the decoder or in `function` rows. */
static const char *add_costs(struct plan *plan, const struct request *r)
{
	struct table_query query = { .keys = "sym",
				     .aggregates = "sum(insns)",
				     .having = "sum(insns) > 0",
				     .all_rows = true };

	if (r->kind == CAPTURE_SPE) {
		query.aggregates = r->weight && streq(r->weight, "latency") ? "weighted(lat_total)"
									    : "weighted(1)";
		query.having = NULL;
	} else if (counts_pc_samples(r)) {
		query = (struct table_query){ PC_SAMPLES, .keys = SAMPLED_FUNCTION,
					      .aggregates = "count()", .must_match = true,
					      .all_rows = true };
	} else if (weighs_by_clock(r)) {
		add_function_table(plan, "functions", "sym", "sum(self)", false);
		return "sum(self)";
	}
	add_table(plan, &query);
	return query.aggregates;
}

void recipe_diff(struct plan *plan, const struct request *r)
{
	const char *cost = add_costs(plan, r);

	WORDS_ADD(&plan->compare, "trace-stat", "--compare", "--agg",
		  word_printf("old=old(%s),new=new(%s),delta=delta(%s),change=change(%s)", cost,
			      cost, cost, cost),
		  "--top", table_rows(r));
}
