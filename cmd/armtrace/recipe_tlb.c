/* armtrace tlb: pages by the time that their TLB misses took. */
#include "recipes.h"

#define MISSED "\"tlb-refill\" in events"

void recipe_tlb(struct plan *plan, const struct request *r)
{
	static const struct table_query query = {
		.filter = "has(va)",
		.keys = "page=va & ~4095,process=va >> 63 ? absent : pid",
		.by_capture = true,
		.aggregates = "misses=count(" MISSED "),samples=count,"
			      "latency=sum(" MISSED " ? lat_xlat : absent),"
			      "percent=share(weighted(" MISSED " ? coalesce(lat_xlat, 1) : 0)),"
			      "data=mode(data_sym),user=mode(" MISSED " ? sym : absent)",
		.having = "misses > 0",
		.order = "-percent",
	};

	(void)r;
	add_table(plan, &query);
}
