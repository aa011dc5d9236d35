#include "cs/opencsd/link_internal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NO_MEMORY = 12 };

static bool await_turn(int socket)
{
	char turn;
	ssize_t n;

	while ((n = recv(socket, &turn, 1, 0)) < 0 && errno == EINTR)
		;
	return n == 1;
}

bool opencsd_link_exchange(const struct opencsd_link *link)
{
	return send(link->socket, "", 1, MSG_NOSIGNAL) == 1 && await_turn(link->socket);
}

void opencsd_link_check_memory(void)
{
	if (errno == ENOMEM) /* NOLINT(bugprone-signal-handler): POSIX lets a handler read it */
		_exit(EXIT_NO_MEMORY);
}

/* C++ aborts where memory runs out. */
static void on_abort(int number)
{
	(void)number;
	opencsd_link_check_memory();
}

static _Noreturn void be_child(struct opencsd_link *link,
			       void (*serve)(const struct opencsd_link *))
{
	int null = open("/dev/null", O_RDWR);

	/* A pipe or socket that stayed open here would keep its other end waiting. */
	link->socket = dup2(link->socket, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(SIGVTALRM, SIG_DFL);
	signal(SIGABRT, on_abort);
	if (await_turn(link->socket))
		serve(link);
	_exit(0);
}

struct opencsd_link *opencsd_link_new(void (*serve)(const struct opencsd_link *link))
{
	struct opencsd_link link = { .shared = mmap(NULL, sizeof(*link.shared),
						    PROT_READ | PROT_WRITE,
						    MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
	int ends[2];

	if (link.shared == MAP_FAILED)
		return NULL;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
		link.child = fork();
		link.socket = ends[link.child == 0];
		if (link.child == 0)
			be_child(&link, serve);
		close(ends[1]);
		if (link.child > 0)
			return memcpy(xmalloc(sizeof(link)), &link, sizeof(link));
		close(ends[0]);
	}
	munmap(link.shared, sizeof(*link.shared));
	return NULL;
}

void opencsd_link_free(struct opencsd_link *link)
{
	int status = 0;

	if (!link)
		return;
	shutdown(link->socket, SHUT_RDWR);
	close(link->socket);
	waitpid(link->child, &status, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NO_MEMORY)
		out_of_memory();
	munmap(link->shared, sizeof(*link->shared));
	free(link);
}
