/* armtrace branches: branches by how often they were mispredicted. */
#include "recipes.h"

void recipe_branches(struct plan *plan, const struct request *r)
{
	static const struct table_query query = {
		.filter = "op == \"branch\"",
		.keys = "sym,line,dso,off",
		.aggregates = "mispredicted=count(\"mispred\" in events),samples=count,"
			      "percent=100.0 * weighted(\"mispred\" in events) / weighted(1)",
		.order = "-weighted(\"mispred\" in events)",
		.having = "mispredicted > 0",
	};

	(void)r;
	add_table(plan, &query);
}
