/* armtrace report: one HTML page. */
#include "print.h"
#include "recipes.h"

#include "tool/messages.h"

#include <unistd.h>

static bool without_source;

const struct opt report_options[] = {
	OPT_FLAG(0, "no-source", &without_source, "leave out source text and disassembly"),
	OPT_END,
};

/* What any other recipe needs to read the same trace. */
static const char *input_words(const struct request *r)
{
	static const enum option_group groups[] = { OPTIONS_IMAGES, OPTIONS_RAW,   OPTIONS_UNITS,
						    OPTIONS_ENGINE, OPTIONS_PROBE, OPTIONS_CORES };
	struct words words = { 0 };

	for (size_t i = 0; i < COUNT_OF(groups); i++)
		words_add(&words, r->given[groups[i]].at);
	if (r->raw && r->kind == CAPTURE_SPE)
		WORDS_ADD(&words, "--spe");
	return shell_command(words_add(&words, r->files.len ? r->files.at : WORD_LIST("CAPTURE")));
}

void recipe_report(struct plan *plan, const struct request *r)
{
	if (!r->dry_run && (!r->output || streq(r->output, "-")) && isatty(STDOUT_FILENO))
		tool_usage_error("a report is for a browser: name a file with -o FILE.html");
	struct words *report = add_stack_stage(plan, WORD_LIST("trace-report"));

	words_add(report, r->given[OPTIONS_SOURCE].at);
	if (without_source)
		WORDS_ADD(report, "--no-source");
	WORDS_ADD(report, "--arguments", input_words(r));
	plan->decoding = DECODE_UNORDERED;
	plan->wants_account = true;
	plan->ending = ENDS_IN_FILES;
}
