#include "pc_samples.h"

#include "children.h"
#include "recipes.h"
#include "run.h"
#include "trace_kind.h"

#include "tool/messages.h"

#include <fcntl.h>
#include <unistd.h>

/* Decodes as far as the first such row. The run that follows will tell of any trouble. */
static bool has_row(const struct request *r, const char *test, bool needs_instructions)
{
	const struct plan plan = { r, .needs_no_instructions = !needs_instructions };
	struct pipeline search = plan_search(&plan, test);
	struct run_files files = run_standard_files();

	files.out = files.messages = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int status = run_pipeline(&search, files);

	children_release_signals();
	close(files.out);
	return status == EXIT_SUCCESS;
}

void pc_samples_choose(struct request *r)
{
	if (!(r->recipe->takes & COUNTS_PC_SAMPLES) || r->kind != CAPTURE_CORESIGHT || r->weight ||
	    counts_pc_samples(r))
		return;
	/* Linux records no ITM. */
	r->may_lack_instructions = r->raw || r->stored[0] || r->is_snapshot;
	if (!r->may_lack_instructions || !can_reread_all(r))
		return;
	if (has_row(r, HAS_INSTRUCTIONS, true)) {
		r->may_lack_instructions = false;
	} else if (has_row(r, PC_SAMPLES, false)) {
		tool_warn("no instructions were decoded, only PC samples");
		r->may_lack_instructions = false;
		r->has_only_pc_samples = true;
		/* For jobs on other hosts, which do not look. */
		WORDS_ADD(&r->typed, "--weight", "samples");
	}
}
