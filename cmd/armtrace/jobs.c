#include "jobs.h"

#include "children.h"
#include "job.h"
#include "print.h"
#include "recipes.h"
#include "resume.h"
#include "run.h"
#include "trace_kind.h"

#include "base/pool.h"
#include "stream/writer.h"
#include "tool/finding_messages.h"
#include "tool/messages.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The folder of results, while it is ours to remove. */
static const char *temporary_folder;

static bool asks_for_jobs(const struct request *r)
{
	return r->hosts || r->shards || r->resume;
}

void jobs_check_usage(const struct request *r)
{
	if (asks_for_jobs(r) && !can_reread_all(r))
		tool_usage_error("jobs need files that they can open, not a pipe");
}

/* A lone file gets a shard for each job that can run at once. */
static unsigned count_shards(const struct request *r)
{
	uint64_t hosts = 1;

	if (r->shards || r->files.len > 1 || !(r->recipe->takes & TAKES(SHARDS)))
		return MAX(r->shards, 1);
	for (const char *c = r->hosts; c && *c; c++)
		hosts += *c == ',';
	return (unsigned)MIN(hosts * MAX(r->jobs, 1), SHARDS_MAX);
}

struct jobs jobs_split(const struct plan *plan)
{
	const struct request *r = plan->request;
	bool many = r->files.len > 1;
	unsigned shards = count_shards(r);
	struct jobs jobs = { 0 };

	if (asks_for_jobs(r) && r->stored[0])
		tool_usage_error("jobs need captures, not a stored stream");
	if (asks_for_jobs(r) && !plan->merge.len)
		tool_usage_error("with these options %s cannot be cut into jobs: use -j alone",
				 r->recipe->name);
	/* Only a run that sees all rows can tell that the narrowing has left none. */
	bool gains =
		r->jobs > 1 && many && !r->stored[0] && !r->narrowing.test && !r->narrowing.inside;

	if (!asks_for_jobs(r) && !(gains && plan->merge.len && can_reread_all(r)))
		return jobs;
	for (size_t i = 0; i < r->files.len; i++)
		for (unsigned shard = 1; shard <= shards; shard++)
			VEC_PUSH(&jobs,
				 (struct job){ .share = { r->files.at[i], shard, shards, many } });
	return jobs;
}

struct words jobs_parallel(const struct request *r)
{
	struct words command = { 0 };

	WORDS_ADD(&command, "parallel");
	if (r->jobs)
		WORDS_ADD(&command, "-j", word_printf("%u", r->jobs));
	if (r->hosts)
		WORDS_ADD(&command, "-S", r->hosts);
	return command;
}

static void remove_temporary_folder(void)
{
	DIR *dir = temporary_folder ? opendir(temporary_folder) : NULL;

	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));)
		unlinkat(dirfd(dir), entry->d_name, 0);
	closedir(dir);
	rmdir(temporary_folder);
}

/* Makes its parents too. Returns NULL, with errno set, on failure. */
static const char *make_named_folder(const char *name)
{
	const char *folder = *name == '/' ? name : word_printf("./%s", name);

	for (const char *slash = folder; (slash = strchr(slash + 1, '/'));)
		mkdir(word_printf("%.*s", (int)(slash - folder), folder), 0777);
	if (mkdir(folder, 0777) && errno != EEXIST)
		return NULL;
	return access(word_printf("%s/.", folder), W_OK) ? NULL : folder;
}

static const char *make_folder(const struct request *r, struct error *err)
{
	const char *parent = getenv("TMPDIR"), *folder;

	if (r->resume) {
		if (!(folder = make_named_folder(r->resume)))
			error_errno(err, "cannot keep results in %s", r->resume);
		return folder;
	}
	parent = parent && *parent ? parent : "/tmp";
	char *name = xasprintf("%s/armtrace.XXXXXX", parent);

	children_hold_signals(remove_temporary_folder);
	if (mkdtemp(name))
		temporary_folder = word_printf("%s", name);
	else
		error_errno(err, "cannot make a folder in %s (set TMPDIR to another)", parent);
	free(name);
	return temporary_folder;
}

/* Returns how many jobs must run. A file that is named twice is decoded once. */
static size_t find_due(const struct plan *plan, struct jobs *jobs, const char *folder)
{
	struct keyset results = { 0 };
	size_t due = 0;

	VEC_EACH(job, jobs) {
		struct pipeline stages = plan_share(plan, &job->share);
		bool is_new;

		job->result = word_printf("%s/%s", folder, resume_result_name(&stages));
		job->messages = word_printf("%s.err", job->result); /* as GNU parallel names it */
		keyset_add(&results, job->result, strlen(job->result), &is_new);
		job->is_due = is_new && !job_result_holds(job->result);
		if (job->is_due) {
			unlink(job->result);
			unlink(job->messages);
			due++;
		}
	}
	keyset_free(&results);
	return due;
}

static void redirect(int fd, const char *path)
{
	int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (file < 0 || dup2(file, fd) < 0) {
		tool_warn("cannot write to %s: %s", path, strerror(errno));
		_exit(EXIT_FAILURE);
	}
}

static void run_here(const struct plan *plan, const struct jobs *jobs)
{
	size_t slots = MIN(plan->request->jobs ? plan->request->jobs : pool_cpus(), jobs->len);
	pid_t *pids = xcalloc(slots, sizeof(*pids));
	size_t started = 0;
	int wait_status;

	/* The results tell how the jobs ended, so their statuses are not needed. */
	VEC_EACH(job, jobs) {
		if (!job->is_due)
			continue;
		size_t slot =
			started < slots ? started++ : children_wait(pids, slots, &wait_status);

		if (!(pids[slot] = children_fork())) {
			redirect(STDOUT_FILENO, job->result);
			redirect(STDERR_FILENO, job->messages);
			_exit(job_run(plan, &job->share));
		}
	}
	while (children_wait(pids, slots, &wait_status) < slots)
		;
	free(pids);
}

static int run_on_hosts(const struct request *r, const struct jobs *jobs, struct error *err)
{
	struct words parallel = jobs_parallel(r);
	struct run_files files = run_standard_files();
	struct spill queue = { 0 };
	int wait_status;

	VEC_EACH(job, jobs) {
		const char *command = job_remote_command(r, &job->share);

		if (job->is_due &&
		    (spill_append(&queue, job->result, strlen(job->result) + 1, err) ||
		     spill_append(&queue, command, strlen(command) + 1, err)))
			return -1;
	}
	WORDS_ADD(&parallel, "-0", "-N", "2", "--results", "{1}", "sh", "-c", "{2}");
	setenv("PARALLEL_SHELL", "/bin/sh", 1);
	files.in = spill_take(&queue);
	files.out = open("/dev/null", O_WRONLY | O_CLOEXEC);
	pid_t pid = run_stage(&parallel, files);

	if (pid < 0)
		return error_errno(err,
				   "--hosts needs GNU parallel: install the package \"parallel\"");
	children_wait(&pid, 1, &wait_status);
	close(files.in);
	close(files.out);
	return 0;
}

/*
 * What goes wrong in one job often does in all, so a line is shown only once. If `findings` is
 * given, it takes the lines that tell of those.
 */
static void show_messages(const struct job *job, struct keyset *shown, struct findings *findings)
{
	FILE *messages = fopen(job->messages, "re");
	char *line = NULL;
	size_t room = 0;
	bool is_new;

	if (!messages)
		return;
	for (ssize_t len; (len = getline(&line, &room, messages)) > 0;) {
		keyset_add(shown, line, (size_t)len, &is_new);
		if (is_new && !(findings && findings_take_message(findings, line)))
			fwrite(line, 1, (size_t)len, stderr);
	}
	free(line);
	fclose(messages);
}

/* Where shards of a capture fail, the first of them speaks for the capture. */
static void show_all_messages(const struct jobs *jobs)
{
	bool is_brief = terminal_of(STDERR_FILENO).width;
	struct findings findings = { 0 };
	struct keyset shown = { 0 };

	for (size_t first = 0, end; first < jobs->len; first = end) {
		size_t failed = first;

		end = first + jobs->at[first].share.shards;
		while (failed < end && !jobs->at[failed].status)
			failed++;
		for (size_t i = first; i < end; i++)
			if (failed == end || i == failed)
				show_messages(&jobs->at[i], &shown, is_brief ? &findings : NULL);
	}
	findings_sort(&findings);
	findings_print(&findings, true);
	findings_free(&findings);
	keyset_free(&shown);
}

static void name_failures(const struct jobs *jobs, size_t failed, const char *folder)
{
	if (failed > 1 && failed == jobs->len) {
		tool_warn("all %zu jobs failed", failed);
		return;
	}
	for (size_t i = 0; i < jobs->len; i++) {
		const struct share *share = &jobs->at[i].share;

		if (jobs->at[i].status)
			tool_warn("job %zu failed: %s%s", i + 1, share->file,
				  share->shards > 1 ? word_printf(", shard %u/%u", share->shard,
								  share->shards)
						    : "");
	}
	if (failed && failed < jobs->len) {
		temporary_folder = NULL;
		tool_warn("%zu of %zu jobs are done. To run only the rest, use --resume %s",
			  jobs->len - failed, jobs->len, shell_word(folder));
	}
}

/*
 * A stage stops at the first failure in its input, but a run gives all that it can. So the merge
 * gets what each job wrote, and only then a failure.
 */
static void feed_merge(const struct jobs *jobs, size_t failed)
{
	struct writer *w = writer_to_fd(STDOUT_FILENO, "the merge");
	struct error err;

	VEC_EACH(job, jobs)
		job_result_copy(job->result, w);
	if (failed) {
		error_set(&err, "%zu of %zu jobs failed", failed, jobs->len);
		writer_end(w, &err);
	}
	writer_flush(w);
}

static int merge(const struct plan *plan, const struct jobs *jobs, size_t failed, int out)
{
	struct pipeline stages = plan_merge(plan);
	struct run_files files = run_standard_files();
	int ends[2];

	children_pipe(ends);
	if (!(files.feeder = children_fork())) {
		close(ends[0]);
		dup2(ends[1], STDOUT_FILENO);
		feed_merge(jobs, failed);
		_exit(EXIT_SUCCESS);
	}
	close(ends[1]);
	files.in = ends[0];
	files.out = out;
	return run_pipeline(&stages, files);
}

static int run_whole(const struct plan *plan, int out)
{
	struct pipeline whole = plan_whole(plan);
	struct run_files files = run_standard_files();

	files.out = out;
	return run_pipeline(&whole, files);
}

static int conclude(const struct plan *plan, struct jobs *jobs, const char *folder, int out)
{
	size_t failed = 0;
	bool misused = false, has_rows = false;

	VEC_EACH(job, jobs) {
		job->status = job_result_status(job->result, &has_rows);
		failed += job->status != EXIT_SUCCESS;
		misused |= job->status == EXIT_USAGE;
	}
	/* Only a run that sees all rows can tell whether none matched, and why. */
	if (!failed && !has_rows && plan_requires_rows(plan))
		return run_whole(plan, out);
	show_all_messages(jobs);
	if (misused)
		return EXIT_USAGE;
	name_failures(jobs, failed, folder);
	return merge(plan, jobs, failed, out);
}

int jobs_run(const struct plan *plan, struct jobs *jobs, int out)
{
	const struct request *r = plan->request;
	struct error err;
	const char *folder = make_folder(r, &err);

	if (!folder)
		return tool_fail(&err);
	size_t due = find_due(plan, jobs, folder);
	int status =
		due && r->hosts && run_on_hosts(r, jobs, &err) ? tool_fail(&err) : EXIT_SUCCESS;

	if (!r->hosts)
		run_here(plan, jobs);
	if (!status)
		status = conclude(plan, jobs, folder, out);
	remove_temporary_folder();
	return status;
}
