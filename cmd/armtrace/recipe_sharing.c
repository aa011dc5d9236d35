/* armtrace sharing: cache lines that one thread writes and another uses. */
#include "recipes.h"

/* An atomic that returns a value is reported as a load. */
#define WRITES "op == \"store\" || \"atomic\" in subclass"
/* Each CPU has its own idle task. Without a thread ID a CPU tells nothing, as threads move. */
#define THREAD "tid == 0 ? -1 - cpu : tid"

void recipe_sharing(struct plan *plan, const struct request *r)
{
	static const struct table_query query = {
		.filter = "has(va) && op in (\"load\", \"store\")",
		/* A virtual address means something only within its process, unless it is the
		   kernel's. */
		.keys = "cache_line=coalesce(pa,va) & ~63,"
			"process=has(pa) || va >> 63 ? absent : pid",
		.by_capture = true,
		.aggregates = "latency=sum(lat_total),"
			      "loads=count(op == \"load\"),stores=count(" WRITES "),"
			      "threads=distinct(" THREAD "),cpus=distinct(cpu),"
			      "offsets=distinct(va & 63),first_va=min(va),"
			      "data=mode(has(data_sym) && (" WRITES ") ? data_sym : absent),"
			      "writer=mode(" WRITES " ? sym : absent),"
			      "at=mode(" WRITES " ? line : absent)",
		.having = "stores > 0 && threads > 1",
		.order = "-weighted(lat_total)",
	};

	(void)r;
	add_table(plan, &query);
}
