/* armtrace callers: who calls a function. */
#include "recipes.h"

void recipe_callers(struct plan *plan, const struct request *r)
{
	WORDS_ADD(add_function_table(plan, "callers", "sym,dso",
				     "calls=sum(calls),total=sum(total),percent=share(sum(total))",
				     true),
		  "--sort", "-total,-calls", "--top", table_rows(r));
}
