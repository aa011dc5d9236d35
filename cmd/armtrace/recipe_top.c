/* armtrace top: instructions or samples by function. */
#include "recipes.h"

void recipe_top(struct plan *plan, const struct request *r)
{
	static const struct table_query samples = {
		.keys = "sym,dso",
		.aggregates = "samples=count,percent=share,latency=sum(lat_total)",
		.order = "-percent",
		.no_lines = true,
	};
	static const struct table_query instructions = {
		.keys = "sym,dso",
		.aggregates = "insns=sum(insns),percent=share(sum(insns))",
		.having = "count(insns > 0) > 0",
		.no_lines = true,
	};

	add_table(plan, r->kind == CAPTURE_SPE ? &samples : &instructions);
}
