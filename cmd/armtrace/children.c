#include "children.h"

#include "tool/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* How long a child may take over SIGTERM before it gets SIGKILL. */
enum { PATIENCE_MS = 3000 };

static VEC(pid_t) living;
static void (*cleaner)(void);
static sigset_t held;
static bool holding;

void children_hold_signals(void (*clean_up)(void))
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM };
	struct sigaction action;

	if (clean_up)
		cleaner = clean_up;
	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	/* One that nohup or the shell has set to be ignored stays so. */
	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		if (!sigaction(fatal[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&held, fatal[i]);
	sigprocmask(SIG_BLOCK, &held, NULL);
	holding = true;
}

void children_release_signals(void)
{
	if (holding)
		sigprocmask(SIG_UNBLOCK, &held, NULL);
	holding = false;
	cleaner = NULL;
}

static bool reap(pid_t pid, int *wait_status, int options)
{
	if (!waitpid(pid, wait_status, options))
		return false;
	for (size_t i = 0; i < living.len; i++)
		if (living.at[i] == pid)
			living.at[i] = living.at[--living.len];
	return true;
}

static bool has_ended(pid_t pid, int *wait_status)
{
	return reap(pid, wait_status, WNOHANG);
}

int children_await(pid_t pid)
{
	int wait_status = 0;

	reap(pid, &wait_status, 0);
	return wait_status;
}

static int await_end(pid_t pid)
{
	int wait_status = 0;

	for (int ms = 0; !has_ended(pid, &wait_status); ms++) {
		if (ms == PATIENCE_MS)
			kill(pid, SIGKILL);
		nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
	}
	return wait_status;
}

int children_end(pid_t pid)
{
	kill(pid, SIGTERM);
	return await_end(pid);
}

/* Dies of the signal, so that a shell knows why; or with 0, exits as a failure. */
static _Noreturn void give_up(int signal_number)
{
	VEC_EACH(pid, &living)
		kill(*pid, SIGTERM);
	while (living.len)
		await_end(living.at[0]);
	if (cleaner)
		cleaner();
	children_release_signals();
	if (signal_number)
		raise(signal_number);
	_exit(signal_number ? 128 + signal_number : EXIT_FAILURE);
}

pid_t children_fork(void)
{
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, no status could be had */
	pid_t parent = getpid(), pid = fork();

	if (pid < 0) {
		tool_warn("cannot start a process: %s", strerror(errno));
		give_up(0);
	}
	if (pid) {
		VEC_PUSH(&living, pid);
		return pid;
	}
	living.len = 0;
	signal(SIGTERM, SIG_DFL);
	children_release_signals();
	/* This covers SIGKILL, and any signal that comes while none are held. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	return 0;
}

void children_pipe(int ends[2])
{
	if (!pipe2(ends, O_CLOEXEC))
		return;
	tool_warn("cannot make a pipe: %s", strerror(errno));
	give_up(0);
}

size_t children_wait(pid_t *pids, size_t count, int *wait_status)
{
	static const struct timespec at_once;

	children_hold_signals(NULL);
	for (;;) {
		size_t place = 0, running = 0;

		for (; place < count && !(pids[place] && has_ended(pids[place], wait_status));
		     place++)
			running += pids[place] != 0;
		bool done = place < count || !running;
		/* Look even then: Ctrl-C reaches the children too, and their deaths are no news. */
		int signal_number = sigtimedwait(&held, NULL, done ? &at_once : NULL);

		if (signal_number > 0 && signal_number != SIGCHLD)
			give_up(signal_number);
		if (place < count)
			pids[place] = 0;
		if (done)
			return place;
	}
}
