/* armtrace interrupts: how often each exception came, and how long its handler took. */
#include "recipes.h"

#include "tool/messages.h"

void recipe_interrupts(struct plan *plan, const struct request *r)
{
	const struct table_query *query = &question_interrupts;

	if (r->narrowing.inside)
		tool_usage_error("--in is not for interrupts");
	PIPELINE_ADD(&plan->work, "cs-interrupts");
	if (r->narrowing.test)
		plan_add_required(plan, r->narrowing.test, NULL);
	PIPELINE_ADD(&plan->work, "trace-stat", "--only", "--by", r->by ? r->by : query->keys,
		     "--agg", query->aggregates, "--per", "capture", "--sort", query->order,
		     "--top", table_rows(r));
}
