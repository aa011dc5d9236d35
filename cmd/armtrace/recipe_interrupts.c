/* armtrace interrupts: how often each exception came, and how long its handler took. */
#include "recipes.h"

#include "tool/messages.h"

void recipe_interrupts(struct plan *plan, const struct request *r)
{
	if (r->narrowing.inside)
		tool_usage_error("--in is not for interrupts");
	PIPELINE_ADD(&plan->work, "cs-interrupts");
	if (r->narrowing.test)
		PIPELINE_ADD(&plan->work, "trace-filter", "--must-match", r->narrowing.test);
	/* DWT and ETM may tell of the same exceptions, each under its own ID. */
	PIPELINE_ADD(
		&plan->work, "trace-stat", "--only", "--by", r->by ? r->by : "name,number,id,clock",
		"--agg",
		"count,own=sum(self),total=sum(duration),longest=max(duration),nesting=max(depth)",
		"--per", "capture", "--sort", "-coalesce(own,0),-count", "--top", table_rows(r));
}
