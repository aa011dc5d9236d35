#include "run.h"

#include "children.h"

#include "base/file.h"
#include "tool/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct run_files run_standard_files(void)
{
	return (struct run_files){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, 0, -1 };
}

pid_t run_stage(const struct words *command, struct run_files files)
{
	int report[2], cause = 0;

	/* A successful exec closes this pipe, and a failed one sends its errno. */
	children_pipe(report);
	pid_t pid = children_fork();

	if (!pid) {
		dup2(files.in, STDIN_FILENO);
		dup2(files.out, STDOUT_FILENO);
		dup2(files.messages, STDERR_FILENO);
		if (files.side >= 0) {
			/* Either may have that number already. */
			report[1] = fcntl(report[1], F_DUPFD_CLOEXEC, PIPELINE_SIDE_FD + 1);
			fcntl(dup2(files.side, PIPELINE_SIDE_FD), F_SETFD, 0);
		}
		execvp(command->at[0], (char *const *)command->at);
		cause = errno;
		file_write(report[1], &cause, sizeof(cause));
		_exit(EXIT_FAILURE);
	}
	close(report[1]);
	if (read(report[0], &cause, sizeof(cause)) > 0) {
		children_end(pid);
		pid = -1;
	}
	close(report[0]);
	errno = cause;
	return pid;
}

static bool died_of(int wait_status, int signal_number)
{
	return WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == signal_number;
}

/* The exit status that a child's end amounts to. Says why, if the child cannot have. */
static int judge(const char *name, int wait_status)
{
	/* Its reader left, and the reader's status tells whether that was a failure. */
	if (died_of(wait_status, SIGPIPE))
		return EXIT_SUCCESS;
	if (WIFSIGNALED(wait_status))
		tool_warn("%s was killed by signal %d (%s)", name, WTERMSIG(wait_status),
			  strsignal(WTERMSIG(wait_status)));
	else if (WEXITSTATUS(wait_status) > EXIT_USAGE)
		tool_warn("%s failed with status %d", name, WEXITSTATUS(wait_status));
	else
		return WEXITSTATUS(wait_status);
	return EXIT_FAILURE;
}

static void end_stages(pid_t *pids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (pids[i] > 0)
			children_end(pids[i]);
		pids[i] = 0;
	}
}

static int start_stages(const struct pipeline *p, struct run_files files, pid_t *pids)
{
	struct run_files stage = files;
	int side = -1;

	for (size_t i = 0; i < p->len; i++) {
		int ends[2] = { -1, files.out };

		if (p->join && i == p->second) {
			side = stage.in;
			stage.in = files.in;
		}
		if (i + 1 < p->len)
			children_pipe(ends);
		stage.side = i == p->join ? side : -1;
		stage.out = ends[1];
		pids[i] = run_stage(&p->stages[i], stage);
		if (pids[i] < 0) {
			tool_warn("cannot run %s: %s", p->stages[i].at[0], strerror(errno));
			end_stages(pids, i + 1);
			return EXIT_FAILURE;
		}
		if (stage.in != files.in)
			close(stage.in);
		if (stage.side >= 0)
			close(stage.side);
		if (i + 1 < p->len)
			close(stage.out);
		stage.in = ends[0];
	}
	return EXIT_SUCCESS;
}

int run_pipeline(const struct pipeline *p, struct run_files files)
{
	pid_t pids[PIPELINE_STAGES_MAX] = { 0 };
	bool reader_left = false;
	int wait_status;

	children_hold_signals(NULL);
	int status = start_stages(p, files, pids);

	for (size_t i; (i = children_wait(pids, p->len, &wait_status)) < p->len;) {
		int own = judge(p->stages[i].at[0], wait_status);

		status = MAX(status, own);
		reader_left |= i + 1 == p->len && died_of(wait_status, SIGPIPE);
		/* The stages before it would find out only when they next write, if ever. */
		if (WIFSIGNALED(wait_status) || own == EXIT_USAGE)
			end_stages(pids, i);
	}
	if (files.feeder && !died_of(wait_status = children_end(files.feeder), SIGTERM) &&
	    judge("the process that feeds the first stage", wait_status))
		status = MAX(status, EXIT_FAILURE);
	return reader_left ? 128 + SIGPIPE : status;
}
