/* armtrace callees: whom a function calls. */
#include "recipes.h"

void recipe_callees(struct plan *plan, const struct request *r)
{
	WORDS_ADD(add_function_table(plan, "callees", "sym,dso",
				     "calls=sum(calls),total=sum(total),percent=share(sum(total))",
				     true),
		  "--sort", "-total,-calls", "--top", table_rows(r));
}
