/* armtrace annotate: a function's instructions, with counts or samples. */
#include "recipes.h"

#include "tool/messages.h"

void recipe_annotate(struct plan *plan, const struct request *r)
{
	add_counting(plan);
	struct words *annotate = ADD_WITH_IMAGES(plan, "trace-annotate");

	if (r->weight && !streq(r->weight, "insns") && !streq(r->weight, "samples"))
		tool_usage_error(
			"annotate shows cycles and latency unasked, and has no weight '%s'",
			r->weight);
	if (counts_pc_samples(r))
		WORDS_ADD(annotate, "--pc-samples");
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
