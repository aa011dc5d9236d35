/* armtrace top: instructions or samples by function. */
#include "recipes.h"

#include "tool/messages.h"

static bool children;

const struct opt top_options[] = {
	OPT_FLAG(0, "children", &children, "add the cost of what each function calls"),
	OPT_END,
};

static void add_samples(struct plan *plan, const struct request *r)
{
	bool by_latency = r->weight && streq(r->weight, "latency");

	if (children)
		tool_usage_error("--children needs CoreSight trace: SPE samples have no stacks");
	add_table(plan, by_latency ? &question_top_latency : &question_top_samples);
}

void recipe_top(struct plan *plan, const struct request *r)
{
	static const struct table_query instructions = {
		.keys = "sym,dso",
		.aggregates = "insns=sum(insns),percent=share(sum(insns))",
		.having = "count(insns > 0) > 0",
	};
	const char *own = word_printf("%s=sum(self)", r->weight ? r->weight : "insns");

	if (r->kind == CAPTURE_SPE)
		add_samples(plan, r);
	else if (counts_pc_samples(r) && !children)
		add_table(plan, &question_top_pc_samples);
	else if (children)
		WORDS_ADD(
			add_function_table(
				plan, "functions", "sym,dso",
				word_printf(
					"%s,total=sum(total),with_tail_calls=sum(with_tail_calls),"
					"percent=100.0 * sum(with_tail_calls) / all(sum(self)),calls=sum(calls)",
					own),
				true),
			"--sort", "-percent", "--top", table_rows(r));
	else if (weighs_by_clock(r))
		WORDS_ADD(add_function_table(plan, "functions", "sym,dso",
					     word_printf("%s,percent=share(sum(self))", own),
					     false),
			  "--having", "percent > 0", "--top", table_rows(r));
	else
		add_table(plan, &instructions);
}
