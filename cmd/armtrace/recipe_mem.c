/* armtrace mem: loads by source line and data source. */
#include "recipes.h"

void recipe_mem(struct plan *plan, const struct request *r)
{
	static const struct table_query query = {
		.filter = "op == \"load\"",
		.keys = "sym,line,source",
		.aggregates =
			"latency=sum(lat_total),percent=share(weighted(lat_total)),loads=count,"
			"mean=mean(lat_total),p99=p99(lat_total)",
		.order = "-weighted(lat_total)",
	};

	(void)r;
	add_table(plan, &query);
}
