/* armtrace console: the text that firmware wrote to ITM or STM. */
#include "recipes.h"

static const char *channel, *master;
static bool times;

const struct opt console_options[] = {
	OPT_STRING(0, "channel", &channel, "N", "only this channel, and only its bytes"),
	OPT_STRING(0, "master", &master, "N", "only this master of an STM"),
	OPT_FLAG(0, "times", &times, "start each line with its time"),
	OPT_END,
};

void recipe_console(struct plan *plan, const struct request *r)
{
	(void)r;
	narrow_rows(plan);
	struct words *console = PIPELINE_ADD(&plan->work, "cs-console");

	if (channel)
		WORDS_ADD(console, "--channel", channel);
	if (master)
		WORDS_ADD(console, "--master", master);
	if (times)
		WORDS_ADD(console, "--times");
	plan->needs_no_instructions = true;
	plan->ending = ENDS_IN_TEXT;
}
