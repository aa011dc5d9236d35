/* armtrace: run the usual pipelines, or print them. */
#include "children.h"
#include "job.h"
#include "pager.h"
#include "pc_samples.h"
#include "print.h"
#include "run.h"
#include "trace_kind.h"

#include "base/path.h"
#include "capture/output_guard.h"
#include "files/output_file.h"
#include "tool/messages.h"
#include "tool/opt.h"

#include <fcntl.h>
#include <unistd.h>

/* Else a pipe could get a standard descriptor's number. Writing to one of these still fails. */
static void fill_closed_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDONLY)) >= 0 && fd <= STDERR_FILENO)
		;
	if (fd >= 0)
		close(fd);
}

static bool holds_tools(const char *folder, size_t len)
{
	return !access(word_printf("%.*s%scs-split", (int)len, folder, len ? "/" : ""), X_OK);
}

/* The tools beside this program come first, so that it works from a build folder. */
static void find_tools(struct request *r, const char *started_as)
{
	char *self = realpath(strchr(started_as, '/') ? started_as : "/proc/self/exe", NULL);
	const char *path = getenv("PATH");

	r->tools = self ? word_printf("%.*s", MAX(path_folder_len(self) - 1, 1), self) : "/usr/bin";
	free(self);
	path = path ? path : "/usr/bin:/bin";
	for (const char *folder = path; folder && !r->tools_were_in_path;) {
		const char *colon = strchr(folder, ':');

		r->tools_were_in_path = holds_tools(folder, strcspn(folder, ":"));
		folder = colon ? colon + 1 : NULL;
	}
	if (holds_tools(r->tools, strlen(r->tools)))
		setenv("PATH", word_printf("%s:%s", r->tools, path), 1);
}

/* It lies beside the folder of the tools, both in a build and once installed. */
static int print_data_dir(const struct request *r)
{
	const char *wanted = word_printf("%s/../share/armtrace", r->tools);
	char *found = realpath(wanted, NULL);
	struct buf text = { 0 };
	struct error err;

	if (!found) {
		error_errno(&err, "%s", wanted);
		return tool_fail(&err);
	}
	buf_printf(&text, "%s\n", found);
	int status = tool_print(&text, &err) ? tool_fail(&err) : EXIT_SUCCESS;

	buf_free(&text);
	free(found);
	return status;
}

/* This is for -n too, whose pipeline would do the same harm. */
static void guard_output(const struct request *r)
{
	char *const *files = (char *const *)(r->files.len ? r->files.at : WORD_LIST("-"));
	struct error err;
	int refused = output_guard(r->output, files, &err);

	VEC_EACH(image, &opt_images.images)
		refused = refused || output_guard_input(r->output, *image, &err);
	if (refused)
		tool_usage_error("%s", err.text);
}

static int run_plan(const struct plan *plan, struct jobs *jobs, pid_t feeder)
{
	struct pipeline whole = plan_whole(plan);
	struct run_files files = run_standard_files();
	struct error err;
	struct output_file *output = output_file_open(plan_redirection(plan), &err);

	if (!output)
		return tool_fail(&err);
	files.out = output_file_fd(output);
	files.feeder = feeder;
	int status = jobs->len ? jobs_run(plan, jobs, files.out) : run_pipeline(&whole, files);

	children_release_signals();
	if (status)
		output_file_abandon(output);
	else if (output_file_commit(output, &err))
		status = tool_fail(&err);
	return status;
}

int main(int argc, char **argv)
{
	static struct request request; /* lasts until the exit */
	struct plan plan;
	struct share share;
	pid_t feeder = 0;

	fill_closed_descriptors();
	options_parse(&request, argc, argv);
	find_tools(&request, argv[0]);
	if (!request.recipe)
		return print_data_dir(&request);
	jobs_check_usage(&request);
	bool is_job = job_is_ours(&request, &share);

	if (!is_job) {
		guard_output(&request);
		pager_start(&request);
	}
	if (trace_kind_find(&request, &feeder))
		return EXIT_FAILURE;
	options_check_kind(&request);
	if (!is_job)
		pc_samples_choose(&request);
	plan_init(&plan, &request);
	/* Each stage is to print only its own failure, so that the user reads it once. */
	setenv("ARMTRACE_OWN_FAILURES", "1", 1);
	if (is_job)
		return job_run(&plan, &share);

	struct jobs jobs = jobs_split(&plan);
	int status = request.dry_run ? print_plan(&plan, &jobs) : run_plan(&plan, &jobs, feeder);

	VEC_FREE(&jobs);
	return status;
}
