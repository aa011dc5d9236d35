#include "image/search/debuginfod.h"

#include "base/file.h"
#include "image/search/elffile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static const char client[] = "debuginfod-find";

/* POSIX lets a spawn report a failed exec by this exit status alone, as it does under qemu. */
enum { EXEC_FAILED = 127 };

/* Runs the client, and gives the line that it prints. Returns 0, or an errno if it cannot start. */
static int ask_client(char *const *command, char *line, size_t room)
{
	posix_spawn_file_actions_t files;
	int ends[2], status = 0;
	size_t len = 0;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return errno;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
	/* It complains of every file that a server lacks. */
	if (!getenv("DEBUGINFOD_VERBOSE") && !getenv("DEBUGINFOD_PROGRESS"))
		posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	int problem = posix_spawnp(&child, client, &files, NULL, command, environ);

	posix_spawn_file_actions_destroy(&files);
	close(ends[1]);
	for (ssize_t n; (n = read(ends[0], line + len, room - 1 - len)) > 0;)
		len += (size_t)n;
	close(ends[0]);
	if (!problem)
		waitpid(child, &status, 0);
	line[status ? 0 : len] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return WIFEXITED(status) && WEXITSTATUS(status) == EXEC_FAILED ? ENOENT : problem;
}

struct blob *debuginfod_fetch(struct finder *f, const char *what, const char *build_id,
			      const char *path)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	size_t len = build_id ? strlen(build_id) : 0, bare = len ? build_id_length(build_id) : 0;
	/* An old recorder pads an ID of 8 or 16 bytes to 20. */
	size_t lengths[] = { len, bare <= 16 ? 16 : bare <= 32 ? 32 : len };
	char found[PATH_MAX] = "";

	if (!urls || !*urls || !bare || strspn(build_id, "0123456789abcdef") != len ||
	    (path && *path != '/'))
		return NULL;
	for (size_t i = 0; !*found && i < 1U + (lengths[1] < len); i++) {
		char *id = xmemdup(build_id, lengths[i]);
		const char *command[] = { client, what, id, path, NULL };
		int problem = ask_client((char *const *)command, found, sizeof(found));

		free(id);
		if (problem)
			findings_raise(&f->blobs.unreadable, &FINDING_NO_DEBUGINFOD, NULL, 1,
				       UNKNOWN, "DEBUGINFOD_URLS is set, but %s cannot be run: %s.",
				       client, strerror(problem));
	}
	return *found ? blob_on_host(&f->blobs, found) : NULL;
}
