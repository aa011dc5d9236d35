#include "trace_kind.h"

#include "children.h"
#include "recipes.h"

#include "base/file.h"
#include "tool/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };

/* A file that is missing counts, so that the tool which opens it says so. */
bool can_reread(const char *file)
{
	struct stat st;

	if (streq(file, "-") || streq(file, "/dev/stdin") || starts_with(file, "/dev/fd/") ||
	    starts_with(file, "/proc/self/"))
		return false;
	return stat(file, &st) ||
	       !(S_ISFIFO(st.st_mode) || S_ISCHR(st.st_mode) || S_ISSOCK(st.st_mode));
}

/* Copies standard input to a pipe, and to `kept` if given, until it ends or the reader leaves. */
static int copy_input(int to, struct spill *kept, struct error *err)
{
	struct pollfd watched[] = { { .fd = STDIN_FILENO, .events = POLLIN }, { .fd = to } };
	char block[BLOCK_BYTES];

	/* Live input may be idle when the reader leaves, so wait for either. */
	while (poll(watched, COUNT_OF(watched), -1) < 0 || !watched[1].revents) {
		ssize_t n = read(STDIN_FILENO, block, sizeof(block));

		if (n < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		if (n < 0)
			return error_errno(err, "standard input");
		if (kept && spill_append(kept, block, (size_t)n, err))
			return -1;
		if (!n || file_write(to, block, (size_t)n))
			break;
	}
	return 0;
}

/* Gives `sample` as much of the input as its reader wants, and then `whole` all of it. */
static int feed(int sample, int whole, struct error *err)
{
	struct spill kept = { 0 };
	char block[BLOCK_BYTES];

	signal(SIGPIPE, SIG_IGN);
	if (copy_input(sample, &kept, err))
		return -1;
	close(sample);
	for (uint64_t done = 0, n; (n = MIN(kept.size - done, sizeof(block))); done += n) {
		if (spill_read(&kept, done, block, n, err))
			return -1;
		if (file_write(whole, block, n))
			return 0;
	}
	spill_close(&kept);
	return copy_input(whole, NULL, err);
}

static void move_to_standard_input(int fd)
{
	dup2(fd, STDIN_FILENO);
	close(fd);
}

static int refuse(const struct error *err)
{
	tool_fail(err);
	return -1;
}

static int look_into_pipe(enum capture_trace *kind, pid_t *feeder)
{
	int sample[2], whole[2];
	struct error err;

	children_pipe(sample);
	children_pipe(whole);
	file_widen_pipe(STDIN_FILENO);
	if (!(*feeder = children_fork())) {
		close(sample[0]);
		close(whole[0]);
		_exit(feed(sample[1], whole[1], &err) ? tool_fail(&err) : EXIT_SUCCESS);
	}
	close(sample[1]);
	close(whole[1]);
	move_to_standard_input(sample[0]);
	int status = capture_kind(NULL, kind, &err);

	move_to_standard_input(whole[0]);
	if (!status)
		return 0;
	int end = children_end(*feeder);

	/* If the feeder failed, that is why the input seemed cut, and it has said so. */
	return WIFEXITED(end) && WEXITSTATUS(end) ? -1 : refuse(&err);
}

static int look_into_stream(struct request *r, pid_t *feeder)
{
	const char *file = r->files.len ? r->files.at[0] : "-";
	struct error err;
	struct stat st;

	if (r->files.len > 1)
		tool_usage_error("several pipes cannot be looked into: add --coresight or --spe");
	if (!streq(file, "-")) {
		int fd = open(file, O_RDONLY | O_NOCTTY);

		if (fd < 0) {
			error_errno(&err, "%s", file);
			return refuse(&err);
		}
		move_to_standard_input(fd);
		if (!r->dry_run)
			r->files = (struct words){ 0 };
	}
	if (!isatty(STDIN_FILENO) && (fstat(STDIN_FILENO, &st) || !S_ISREG(st.st_mode)))
		return look_into_pipe(&r->kind, feeder);
	off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);

	if (capture_kind(NULL, &r->kind, &err))
		return refuse(&err);
	lseek(STDIN_FILENO, start, SEEK_SET);
	return 0;
}

/* The decoder would complain too, but it would name a tool, not a recipe. */
static int check_needs(struct request *r, const char *file)
{
	enum capture_trace found;
	struct error err;

	r->kind = r->recipe->needs;
	if (!file || r->dry_run || capture_kind(file, &found, &err) || found == r->kind)
		return 0;
	tool_warn("%s needs %s trace, and %s holds %s: try top or list", r->recipe->name,
		  capture_trace_name(r->kind), file, capture_trace_name(found));
	return -1;
}

static int find_kind(struct request *r, pid_t *feeder)
{
	const char *file = NULL;
	struct error err;

	if (r->kind != CAPTURE_ANY || r->recipe->takes & READS_ANY_KIND)
		return 0;
	for (size_t i = 0; i < r->files.len && !file; i++)
		if (can_reread(r->files.at[i]))
			file = r->files.at[i];
	if (r->recipe->needs != CAPTURE_ANY)
		return check_needs(r, file);
	if (!file)
		return look_into_stream(r, feeder);
	return capture_kind(file, &r->kind, &err) ? refuse(&err) : 0;
}

int trace_kind_find(struct request *r, pid_t *feeder)
{
	enum capture_trace second;
	struct error ignored; /* the decoder will tell of it */

	if (find_kind(r, feeder))
		return -1;
	if (!takes_pair(r->recipe) || r->dry_run || !can_reread(r->files.at[1]) ||
	    capture_kind(r->files.at[1], &second, &ignored) || second == r->kind)
		return 0;
	tool_warn("%s holds %s trace, which cannot be compared with %s", r->files.at[1],
		  capture_trace_name(second), capture_trace_name(r->kind));
	return -1;
}
