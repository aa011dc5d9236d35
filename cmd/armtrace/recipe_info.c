/* armtrace info: trace-info reads the captures itself, whichever kind they are. */
#include "recipes.h"

void recipe_info(struct plan *plan, const struct request *r)
{
	static const enum option_group passed[] = { OPTIONS_RAW,   OPTIONS_UNITS, OPTIONS_ENGINE,
						    OPTIONS_PROBE, OPTIONS_CORES, OPTIONS_IMAGES };
	struct words *info = PIPELINE_ADD(&plan->work, "trace-info");

	if (r->format && streq(r->format, "json"))
		WORDS_ADD(info, "--json");
	if (r->raw && r->kind == CAPTURE_SPE)
		WORDS_ADD(info, "--spe");
	for (size_t i = 0; i < COUNT_OF(passed); i++)
		words_add(info, r->given[passed[i]].at);
	plan->decoding = DECODE_NOTHING;
	plan->ending = ENDS_IN_TEXT;
}
