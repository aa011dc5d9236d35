/* armtrace profile: a profile for a compiler or BOLT. */
#include "recipes.h"

void recipe_profile(struct plan *plan, const struct request *r)
{
	add_profile(plan, r->format);
}
