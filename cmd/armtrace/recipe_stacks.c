/* armtrace stacks: folded stacks. */
#include "recipes.h"

void recipe_stacks(struct plan *plan, const struct request *r)
{
	(void)r;
	add_calls(plan, "folded");
	WORDS_ADD(&plan->merge, "cs-calls", "--merge");
}
