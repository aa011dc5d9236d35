/* armtrace stacks: folded stacks, or a profile for pprof. */
#include "recipes.h"

#include "tool/messages.h"

static bool no_lines;

const struct opt stacks_options[] = {
	OPT_FLAG(0, "no-lines", &no_lines, "leave source lines out of a pprof profile"),
	OPT_END,
};

void recipe_stacks(struct plan *plan, const struct request *r)
{
	struct words *calls = add_calls(plan, wants_pprof(r) ? "pprof" : "folded");

	if (no_lines && !wants_pprof(r))
		tool_usage_error("--no-lines is for -f pprof");
	if (no_lines)
		WORDS_ADD(calls, "--no-lines");
	if (!wants_pprof(r))
		WORDS_ADD(&plan->merge, "cs-calls", "--merge");
}
