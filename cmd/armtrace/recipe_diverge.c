/* armtrace diverge: where two runs part. */
#include "recipes.h"

#include "tool/messages.h"

void recipe_diverge(struct plan *plan, const struct request *r)
{
	const struct narrowing *n = &r->narrowing;

	if (n->time || n->where)
		tool_usage_error(
			"--time and --where are not for diverge, which needs all that a thread ran");
	if (n->test)
		plan_add_required(plan, n->test, NULL);
	plan->less_flow = "--for-stacks";
	words_add(WORDS_ADD(&plan->compare, "cs-diverge"), r->given[OPTIONS_IMAGES].at);
	if (n->inside)
		WORDS_ADD(&plan->compare, "--in", n->inside);
	if (r->source && *r->source)
		WORDS_ADD(&plan->compare, "--source", r->source);
	if (wants_rows(r))
		WORDS_ADD(&plan->compare, "--rows");
	else
		plan->ending = ENDS_IN_TEXT;
}
