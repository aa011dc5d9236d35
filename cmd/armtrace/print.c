#include "print.h"

#include "base/text.h"
#include "tool/messages.h"

#include <stdio.h>
#include <unistd.h>

static const char *keep(struct buf *text)
{
	const char *kept = word_printf("%s", buf_string(text));

	buf_free(text);
	return kept;
}

const char *shell_word(const char *word)
{
	struct buf text = { 0 };

	text_add_shell_word(&text, word);
	return keep(&text);
}

const char *shell_command(const struct words *words)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < words->len; i++)
		buf_printf(&text, "%s%s", i ? " " : "", shell_word(words->at[i]));
	return keep(&text);
}

const char *shell_pipeline(const struct pipeline *p)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < p->len; i++) {
		if (i)
			buf_puts(&text, p->join && i == p->second ? " |\n\t{ " : " | ");
		buf_puts(&text, shell_command(&p->stages[i]));
		if (p->join && i == p->join)
			buf_printf(&text, "; } %d<&0", PIPELINE_SIDE_FD);
	}
	return keep(&text);
}

const char *shell_remote_prefix(const struct request *r)
{
	char *here = get_current_dir_name();
	const char *prefix = word_printf("cd %s && PATH=%s:$PATH && ",
					 shell_word(here ? here : "."), shell_word(r->tools));

	free(here);
	return prefix;
}

static void print_jobs(const struct plan *plan, const struct jobs *jobs)
{
	const char *prefix = plan->request->hosts ? shell_remote_prefix(plan->request) : "";
	struct words parallel = jobs_parallel(plan->request);

	printf("%s -0 -k sh -c {} :::", shell_command(&parallel));
	for (size_t i = 0; i < jobs->len; i++) {
		struct pipeline job = plan_share(plan, &jobs->at[i].share);

		printf(" \\\n\t%s", shell_word(word_printf("%s%s", prefix, shell_pipeline(&job))));
	}
	printf(" |\n\t");
}

int print_plan(const struct plan *plan, const struct jobs *jobs)
{
	const struct request *r = plan->request;
	struct pipeline p = jobs->len ? plan_merge(plan) : plan_whole(plan);
	const char *output = plan_redirection(plan);
	struct error err;

	if (!r->tools_were_in_path)
		printf("PATH=%s:$PATH\n", shell_word(r->tools));
	if (jobs->len)
		print_jobs(plan, jobs);
	printf("%s%s%s\n", shell_pipeline(&p), output ? " > " : "",
	       output ? shell_word(output) : "");
	if (!fflush(stdout))
		return EXIT_SUCCESS;
	error_errno(&err, "standard output");
	return tool_fail(&err);
}
