/* armtrace summary: what the samples were, where their data was, and what they cost. */
#include "recipes.h"

void recipe_summary(struct plan *plan, const struct request *r)
{
	(void)r;
	add_table(plan, &question_summary);
}
