/* armtrace mem: loads by source line and data source. */
#include "recipes.h"

void recipe_mem(struct plan *plan, const struct request *r)
{
	(void)r;
	add_table(plan, &question_mem);
}
