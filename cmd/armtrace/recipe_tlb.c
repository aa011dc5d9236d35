/* armtrace tlb: pages by the time that their TLB misses took. */
#include "recipes.h"

void recipe_tlb(struct plan *plan, const struct request *r)
{
	(void)r;
	add_table(plan, &question_tlb);
}
