/* armtrace slowest: a function's longest calls, beside a median one. */
#include "recipes.h"

void recipe_slowest(struct plan *plan, const struct request *r)
{
	struct words *calls = words_add(add_calls(plan, "slowest"), r->given[OPTIONS_COUNT].at);

	if (wants_rows(r)) {
		WORDS_ADD(calls, "--rows");
		plan->ending = ENDS_IN_ROWS;
	}
}
