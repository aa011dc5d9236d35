/* armtrace sharing: cache lines that one thread writes and another uses. */
#include "recipes.h"

void recipe_sharing(struct plan *plan, const struct request *r)
{
	static const struct table_query query = {
		.filter = "has(va) && op in (\"load\", \"store\")",
		/* A virtual address means something only within its process. */
		.keys = "cache_line=coalesce(pa,va) & ~63,process=has(pa) ? absent : pid",
		.aggregates = "latency=sum(lat_total),"
			      "loads=count(op == \"load\"),stores=count(op == \"store\"),"
			      "threads=distinct(coalesce(tid,cpu)),cpus=distinct(cpu),"
			      "offsets=distinct(va & 63),first_va=min(va),data=min(data_sym),"
			      "writer=min(op == \"store\" ? sym : absent),"
			      "at=min(op == \"store\" ? line : absent)",
		.having = "stores > 0 && threads > 1",
	};

	(void)r;
	add_table(plan, &query);
}
