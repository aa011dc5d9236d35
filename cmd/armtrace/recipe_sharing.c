/* armtrace sharing: cache lines that one thread writes and another uses. */
#include "recipes.h"

#include "base/text.h"
#include "tool/messages.h"

static const char *line;

const struct opt sharing_options[] = {
	OPT_STRING(0, "line", &line, "ADDR", "show who uses which part of this cache line"),
	OPT_END,
};

static void add_one_line(struct plan *plan)
{
	struct table_query query = question_sharing_line;
	uint64_t address;

	if (!text_to_u64(line, &address))
		tool_usage_error("--line takes an address such as 0x4a2040, not '%s'", line);
	char *filter = question_line_filter(address);

	query.filter = word_printf("%s", filter);
	free(filter);
	add_table(plan, &query);
}

void recipe_sharing(struct plan *plan, const struct request *r)
{
	(void)r;
	if (line)
		add_one_line(plan);
	else
		add_table(plan, &question_sharing);
}
