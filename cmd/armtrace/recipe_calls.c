/* armtrace calls: the call trace. */
#include "recipes.h"

void recipe_calls(struct plan *plan, const struct request *r)
{
	add_calls(plan, wants_rows(r) ? "calls" : "trace");
	if (!wants_rows(r))
		return;
	/* Rows are written as calls end. Without timestamps each thread has a clock of its own. */
	PIPELINE_ADD(&plan->work, "trace-sort", "--each-section", "--by",
		     "capture,clock in (\"ns\", \"ticks\") ? 0 : tid,begin,depth");
	plan->ending = ENDS_IN_ROWS;
}
