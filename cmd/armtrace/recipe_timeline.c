/* armtrace timeline: calls over time. */
#include "recipes.h"

void recipe_timeline(struct plan *plan, const struct request *r)
{
	(void)r;
	add_calls(plan, "timeline");
}
