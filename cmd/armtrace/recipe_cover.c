/* armtrace cover: coverage, for lcov. */
#include "recipes.h"

void recipe_cover(struct plan *plan, const struct request *r)
{
	(void)r;
	add_profile(plan, "lcov");
}
