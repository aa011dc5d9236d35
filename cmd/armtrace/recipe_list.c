/* armtrace list: each instruction or sample, with its function and line. */
#include "recipes.h"

void recipe_list(struct plan *plan, const struct request *r)
{
	plan->lists_insns = r->kind == CAPTURE_CORESIGHT;
	narrow_rows(plan);
	if (r->kind == CAPTURE_CORESIGHT)
		ADD_WITH_IMAGES(plan, "cs-insn");
	add_symbols(plan);
}
