/*
 *	the run --- output ---> the pager, which starts with the first byte
 *	        --- messages -> this process, which prints them when the pager has ended
 *
 * So a message can neither break a line of the output nor scroll out of sight, and progress can be
 * shown until there is something to read.
 */
#include "pager.h"

#include "children.h"
#include "recipes.h"
#include "run.h"
#include "trace_kind.h"

#include "base/file.h"
#include "format/terminal.h"
#include "tool/messages.h"

#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };
/* The statuses of a shell that could not run its command. */
enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127 };

/* What this process watches. The last is a pipe that only the pager holds, to tell of its end. */
enum { OUTPUT, MESSAGES, PAGER, WATCHED };

struct paging {
	const char *command;
	struct pollfd watched[WATCHED]; /* -1 for those that are not watched now */
	int output;
	pid_t pager;
	enum { AWAITING_OUTPUT, PAGING, COPYING } state;
	struct buf messages;
	bool in_progress, shows_progress;
	bool pager_failed;
};

static pid_t runner;
static volatile sig_atomic_t was_signalled;

/* NULL if the user wants none. */
static const char *pager_command(void)
{
	const char *command = getenv("ARMTRACE_PAGER");

	command = command ? command : getenv("PAGER");
	if (!command)
		return "command -v less >/dev/null || exit 127; less";
	return *command && !streq(command, "cat") ? command : NULL;
}

/* What comes from a pipe or a port may be live, and a pager would stop after its first screen. */
static bool reads_only_files(const struct request *r)
{
	struct stat st;
	bool input_is_file = !fstat(STDIN_FILENO, &st) && S_ISREG(st.st_mode);

	for (size_t i = 0; i < r->files.len; i++)
		if (streq(r->files.at[i], "-") ? !input_is_file : !can_reread(r->files.at[i]))
			return false;
	return r->files.len || input_is_file;
}

static bool wants_pager(const struct request *r)
{
	return !r->no_pager && !r->dry_run && !r->output && !wants_pprof(r) &&
	       !(r->recipe->takes & NEVER_PAGED) && isatty(STDOUT_FILENO) && reads_only_files(r);
}

/* Whether the progress or a message is being read is told by the carriage returns. */
static void take_messages(struct paging *p)
{
	char block[BLOCK_BYTES];
	ssize_t n = read(p->watched[MESSAGES].fd, block, sizeof(block));
	struct buf progress = { 0 };

	if (n <= 0)
		p->watched[MESSAGES].fd = -1;
	for (const char *c = block; c < block + MAX(n, 0); c++) {
		bool at_start = !p->messages.len || p->messages.at[p->messages.len - 1] == '\n';
		bool is_progress = p->in_progress || (at_start && *c == '\r');

		buf_putc(is_progress ? &progress : &p->messages, *c);
		p->in_progress ^= is_progress && *c == '\r';
	}
	if (progress.len && p->state == AWAITING_OUTPUT)
		p->shows_progress = !file_write(STDERR_FILENO, progress.at, progress.len);
	buf_free(&progress);
}

static void clear_progress(struct paging *p)
{
	if (p->shows_progress)
		file_write(STDERR_FILENO, TOOL_NO_PROGRESS, strlen(TOOL_NO_PROGRESS));
	p->shows_progress = false;
}

static void start_pager(struct paging *p)
{
	struct run_files files = run_standard_files();
	struct words shell = { 0 };
	int ends[2];

	clear_progress(p);
	setenv("LESS", "FRX", 0);
	setenv("LV", "-c", 0);
	children_pipe(ends);
	files.in = p->output;
	files.side = ends[1];
	/* A pager lives through Ctrl-C. If its shell did not, we would leave it on the screen. */
	WORDS_ADD(&shell, "/bin/sh", "-c", word_printf("trap : INT QUIT; %s", p->command));
	p->pager = run_stage(&shell, files);
	close(ends[1]);
	p->state = p->pager > 0 ? PAGING : COPYING;
	if (p->state == PAGING) {
		p->watched[OUTPUT].fd = -1;
		p->watched[PAGER].fd = ends[0];
	}
}

static void take_output(struct paging *p)
{
	char block[BLOCK_BYTES];

	if (p->state == AWAITING_OUTPUT && p->watched[OUTPUT].revents & POLLIN) {
		start_pager(p);
		return;
	}
	ssize_t n = read(p->output, block, sizeof(block));

	if (n <= 0 || file_write(STDOUT_FILENO, block, (size_t)n)) {
		close(p->output);
		p->watched[OUTPUT].fd = -1;
	}
}

/* Returns whether the run is to go on, because the pager never read any of it. */
static bool end_pager(struct paging *p)
{
	int wait_status = children_await(p->pager);
	int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : EXIT_FAILURE;

	p->watched[PAGER].fd = -1;
	if (status == NOT_EXECUTABLE || status == NOT_FOUND) {
		p->state = COPYING;
		p->watched[OUTPUT].fd = p->output;
		return true;
	}
	p->pager_failed = status != EXIT_SUCCESS && !was_signalled;
	return false;
}

/* Returns when the output has ended, or false when the user has left the pager. */
static bool attend(struct paging *p)
{
	struct pollfd *w = p->watched;

	while (w[OUTPUT].fd >= 0 || w[MESSAGES].fd >= 0 || w[PAGER].fd >= 0) {
		if (poll(w, WATCHED, -1) < 0)
			continue;
		if (w[MESSAGES].revents)
			take_messages(p);
		else if (w[OUTPUT].revents)
			take_output(p);
		else if (!end_pager(p))
			return false;
	}
	return true;
}

/* The run ends by the signal, and this process then ends as the run did. */
static void pass_on(int signal_number)
{
	was_signalled = true;
	kill(runner, signal_number);
}

static _Noreturn void attend_and_exit(struct paging *p)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		signal(fatal[i], pass_on);
	if (!attend(p)) {
		/* A stage that is busy would learn of it only when it next writes. */
		close(p->output);
		kill(runner, SIGPIPE);
	}
	int wait_status = children_await(runner);

	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		signal(fatal[i], SIG_DFL);
	clear_progress(p);
	if (p->messages.len)
		tool_say(&p->messages);
	int signal_number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

	if (signal_number && signal_number != SIGPIPE)
		raise(signal_number);
	if (p->pager_failed) {
		tool_warn("the pager failed: set ARMTRACE_PAGER to another, or use --no-pager");
		_exit(EXIT_FAILURE);
	}
	_exit(signal_number ? 128 + signal_number : WEXITSTATUS(wait_status));
}

/* In the new process: makes the pipe `fd`. */
static void redirect(int fd, const int ends[2], const struct terminal *terminal)
{
	dup2(ends[1], fd);
	close(ends[0]);
	close(ends[1]);
	terminal_claim_pipe(fd, terminal);
}

void pager_start(const struct request *r)
{
	struct terminal screen = terminal_of(STDOUT_FILENO), log = terminal_of(STDERR_FILENO);
	const char *command = pager_command();
	int output[2], messages[2] = { -1, -1 };

	if (!screen.width || !command || !wants_pager(r))
		return;
	children_pipe(output);
	if (log.width)
		children_pipe(messages);
	if (!(runner = children_fork())) {
		redirect(STDOUT_FILENO, output, &screen);
		if (log.width)
			redirect(STDERR_FILENO, messages, &log);
		return;
	}
	close(output[1]);
	if (log.width)
		close(messages[1]);
	attend_and_exit(&(struct paging){
		command,
		{ { output[0], POLLIN, 0 }, { messages[0], POLLIN, 0 }, { -1, POLLIN, 0 } },
		.output = output[0] });
}
