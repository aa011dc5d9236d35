#include "tool/stage.h"

#include "format/render.h"
#include "stream/account.h"
#include "tool/finding_messages.h"
#include "tool/messages.h"

#include <unistd.h>

static struct {
	struct render *render;
	struct buf text;
} terminal;

const struct finding *stage_fatal_finding(const struct findings *findings)
{
	const struct finding *worst = findings_worst(findings);
	bool loss_is_fatal = tool_strict || findings->nothing_usable;

	return worst && worst->severity >= (loss_is_fatal ? SEVERITY_LOSS : SEVERITY_STOP) ? worst
											   : NULL;
}

static int judge(const struct findings *findings, struct error *err)
{
	const struct finding *fatal = stage_fatal_finding(findings);

	if (!fatal && findings->nothing_usable)
		return error_set(
			err, "the trace holds nothing to report; --packets lists what is in it");
	if (!fatal)
		return 0;
	finding_to_error(fatal, err);
	if (fatal->passed_on && fatal->severity == SEVERITY_STOP)
		err->code = ERROR_KNOCK_ON;
	return findings->nothing_usable ? error_prefix(err, "nothing was decoded") : -1;
}

static bool is_printed(const struct finding *f, enum findings_role role)
{
	if (f->print != FINDING_PRINT_ABOVE_NOTE)
		return f->print == FINDING_PRINT_ALWAYS && role != FINDINGS_SUMMARY;
	return f->severity > SEVERITY_NOTE && (role == FINDINGS_OWN || role == FINDINGS_ALL);
}

static void print_findings(struct findings *set, enum findings_role role,
			   const struct finding *except)
{
	VEC_EACH(f, &set->list)
		if (!is_printed(f, role) || f == except)
			f->print = FINDING_PRINT_NEVER;
	findings_print(set, role == FINDINGS_ALL);
}

int stage_conclude(struct stage *stage, enum findings_role role, struct error *err)
{
	struct findings *set = &stage->findings;
	int status = stage->failure || role == FINDINGS_SUMMARY ? 0 : judge(set, err);
	const struct error *failure = status ? err : stage->failure;

	findings_sort(set);
	if (stage->out && set->list.len) {
		findings_write(stage->out, set);
		/* On a terminal the rows belong above the messages. */
		writer_flush(stage->out);
	}
	print_findings(set, role, failure ? findings_find(set, failure->finding) : NULL);
	findings_free(set);
	return status;
}

static int show_table(void *arg, struct table *t, struct error *err)
{
	(void)arg;
	if (!streq(t->type, "$end"))
		render_table(terminal.render, t, &terminal.text);
	else if (table_field(t, "error") || table_field(t, "more"))
		render_flush(terminal.render, &terminal.text);
	else
		render_finish(terminal.render, &terminal.text);
	return tool_print(&terminal.text, err);
}

struct writer *stage_open_output(void)
{
	if (!isatty(STDOUT_FILENO))
		return writer_to_fd(STDOUT_FILENO, "standard output");
	terminal.render =
		render_new(&(struct render_options){ .terminal = terminal_of(STDOUT_FILENO) });
	return writer_to_tables(show_table, NULL);
}

int stage_exit(struct writer *out, const struct error *failure)
{
	bool is_passed_on = false;
	struct error unwritten;

	if (out) {
		writer_finish(out, failure);
		is_passed_on = !writer_status(out, &unwritten);
		failure = failure || is_passed_on ? failure : &unwritten;
		writer_free(out);
	}
	if (failure && is_passed_on && !terminal.render)
		return tool_fail_briefly(failure);
	return failure ? tool_fail(failure) : EXIT_SUCCESS;
}
