/* armtrace branches: branches by how often they were mispredicted. */
#include "recipes.h"

void recipe_branches(struct plan *plan, const struct request *r)
{
	(void)r;
	add_table(plan, &question_branches);
}
