/* armtrace summary: what the samples were, where their data was, and what they cost. */
#include "recipes.h"

#define PERCENT_WITH(event) "100.0 * weighted(\"" event "\" in events) / weighted(1)"

void recipe_summary(struct plan *plan, const struct request *r)
{
	static const struct table_query query = {
		.keys = "op,source",
		.aggregates =
			"samples=count,wait=share(weighted(lat_total)),mean=mean(lat_total),p99=p99(lat_total),"
			"l1_miss=" PERCENT_WITH("l1d-refill") ",llc_miss=" PERCENT_WITH("llc-refill") ",tlb_miss=" PERCENT_WITH(
				"tlb-refill") ",mispred=" PERCENT_WITH("mispred"),
		.order = "op,-weighted(lat_total)",
	};

	(void)r;
	add_table(plan, &query);
}
