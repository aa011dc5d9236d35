/* armtrace annotate: a function's instructions, with counts or samples. */
#include "recipes.h"

void recipe_annotate(struct plan *plan, const struct request *r)
{
	add_counting(plan);
	struct words *annotate = ADD_WITH_IMAGES(plan, "trace-annotate");

	if (r->source && *r->source)
		WORDS_ADD(annotate, "--source", r->source);
	if (wants_rows(r))
		WORDS_ADD(annotate, "--rows");
	else
		plan->ending = ENDS_IN_TEXT;
	if (*r->function == '-')
		WORDS_ADD(annotate, "--");
	WORDS_ADD(annotate, r->function);
}
