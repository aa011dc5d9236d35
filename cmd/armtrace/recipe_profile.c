/* armtrace profile: a profile for a compiler, BOLT or pprof. */
#include "recipes.h"

#include "tool/messages.h"

void recipe_profile(struct plan *plan, const struct request *r)
{
	if (wants_pprof(r) && r->given[OPTIONS_PROFILE].len)
		tool_usage_error("%s is not for -f pprof", r->given[OPTIONS_PROFILE].at[0]);
	if (wants_pprof(r) && r->kind == CAPTURE_CORESIGHT)
		recipe_stacks(plan, r);
	else
		add_profile(plan, r->format);
}
