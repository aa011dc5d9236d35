#include "pipeline.h"

#include "base/file.h"
#include "tool/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* The tool beside this one, which is of the same release; else its bare name, for PATH. */
static char *find_tool(const char *name)
{
	/* Under an emulator, the name that it was started by is the one that can be run. */
	const char *started =
		strchr(program_invocation_name, '/') ? program_invocation_name : "/proc/self/exe";
	char self[PATH_MAX];

	if (realpath(started, self)) {
		char *path = xasprintf("%.*s/%s", (int)(strrchr(self, '/') - self), self, name);

		if (!access(path, X_OK))
			return path;
		free(path);
	}
	return xstrdup(name);
}

static int start_stage(struct pipeline *p, size_t stage, int in, int out, struct error *err)
{
	word_list *words = &p->stages[stage];
	char *path = find_tool(words->at[0]);
	posix_spawn_file_actions_t actions;

	VEC_PUSH(words, NULL);
	if (posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO))
		out_of_memory();
	/* On a terminal, the stage that reads the capture shows the progress. */
	if ((stage || !isatty(STDERR_FILENO)) &&
	    posix_spawn_file_actions_adddup2(&actions, p->complaints, STDERR_FILENO))
		out_of_memory();
	char *const *argv = (char *const *)words->at;

	errno = posix_spawnp(&p->pids[stage], path, &actions, NULL, argv, environ);
	int status = errno ? error_errno(err, "cannot run %s, which belongs beside %s or on PATH",
					 path, tool_name())
			   : 0;

	posix_spawn_file_actions_destroy(&actions);
	free(path);
	return status;
}

int pipeline_start(struct pipeline *p, int in, struct error *err)
{
	signal(SIGCHLD, SIG_DFL);
	p->complaints = file_temporary(err);
	if (p->complaints < 0)
		return -1;
	for (size_t stage = 0; stage < p->count; stage++) {
		int ends[2] = { -1, -1 };
		int status = pipe2(ends, O_CLOEXEC) ? error_errno(err, "cannot make a pipe")
						    : start_stage(p, stage, in, ends[1], err);

		if (stage)
			close(in);
		close(ends[1]);
		in = ends[0];
		if (status) {
			close(in);
			return -1;
		}
	}
	p->output = input_from_fd(in, "the decoder's output");
	return 0;
}

/* The first line that a stage wrote, or "". */
static void read_complaint(const struct pipeline *p, const char *tool, struct error *err)
{
	char all[4 * sizeof(err->text)] = "\n";
	char *start = xasprintf("\n%s: ", tool);

	file_read_at(p->complaints, all + 1, sizeof(all) - 2, 0);
	const char *line = strstr(all, start);

	if (line)
		error_set(err, "%.*s", (int)strcspn(line + 1, "\n"), line + 1);
	else
		error_set(err, "%s refused its options", tool);
	free(start);
}

static int wait_for(const struct pipeline *p, size_t stage, struct error *err)
{
	const char *tool = p->stages[stage].at[0];
	int how = 0;

	while (waitpid(p->pids[stage], &how, 0) < 0 && errno == EINTR)
		;
	if (WIFSIGNALED(how) && WTERMSIG(how) != SIGPIPE) {
		error_set(err, "%s was ended by a signal: %s", tool, strsignal(WTERMSIG(how)));
		return EXIT_FAILURE;
	}
	if (!WIFEXITED(how) || WEXITSTATUS(how) != EXIT_USAGE)
		return 0;
	read_complaint(p, tool, err);
	return EXIT_USAGE;
}

int pipeline_finish(struct pipeline *p, struct error *err)
{
	struct error later;
	int status = 0;

	if (p->output)
		input_close(p->output);
	for (size_t stage = 0; stage < p->count; stage++) {
		int own = p->pids[stage] ? wait_for(p, stage, status ? &later : err) : 0;

		status = status ? status : own;
		VEC_FREE(&p->stages[stage]);
	}
	if (p->complaints >= 0)
		close(p->complaints);
	return status;
}
