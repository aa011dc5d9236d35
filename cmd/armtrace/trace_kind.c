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

bool can_reread_all(const struct request *r)
{
	for (size_t i = 0; i < r->files.len; i++)
		if (!can_reread(r->files.at[i]))
			return false;
	return r->files.len > 0;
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

/* Gives each pipe the input from its start, for as long as its reader wants. */
static int feed(const int *pipes, size_t count, struct error *err)
{
	struct spill kept = { 0 };
	char block[BLOCK_BYTES];

	signal(SIGPIPE, SIG_IGN);
	for (size_t i = 0; i < count; i++) {
		uint64_t done = 0;

		for (uint64_t n; (n = MIN(kept.size - done, sizeof(block))); done += n) {
			if (spill_read(&kept, done, block, n, err))
				return -1;
			if (file_write(pipes[i], block, n))
				break;
		}
		bool wants_more = done == kept.size, is_last = i + 1 == count;

		if (is_last)
			spill_close(&kept);
		if (wants_more && copy_input(pipes[i], is_last ? NULL : &kept, err))
			return -1;
		close(pipes[i]);
	}
	return 0;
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

/* Of a file, or for NULL of standard input. If it is a stored stream, this sets the kind too. */
static int look_for_stream(const char *file, enum stream_kind *stored, enum capture_trace *kind,
			   struct error *err)
{
	if (stream_kind_of(file, stored, err))
		return -1;
	if (*stored)
		*kind = *stored == STREAM_SPE ? CAPTURE_SPE : CAPTURE_CORESIGHT;
	return 0;
}

static int look_into_file(const char *file, enum stream_kind *stored, enum capture_trace *kind,
			  struct error *err)
{
	return look_for_stream(file, stored, kind, err) ||
			       (!*stored && capture_kind(file, kind, NULL, err))
		       ? -1
		       : 0;
}

static int look_into_pipe(struct request *r, pid_t *feeder)
{
	enum { AS_STREAM, AS_CAPTURE, WHOLE, PIPES };
	int readers[PIPES], writers[PIPES];
	struct error err;

	for (int i = 0, ends[2]; i < PIPES; i++) {
		children_pipe(ends);
		readers[i] = ends[0];
		writers[i] = ends[1];
	}
	file_widen_pipe(STDIN_FILENO);
	*feeder = children_fork();
	for (int i = 0; i < PIPES; i++)
		close(*feeder ? writers[i] : readers[i]);
	if (!*feeder)
		_exit(feed(writers, PIPES, &err) ? tool_fail(&err) : EXIT_SUCCESS);
	move_to_standard_input(readers[AS_STREAM]);
	int status = look_for_stream(NULL, r->stored, &r->kind, &err);

	move_to_standard_input(readers[AS_CAPTURE]);
	if (!status && r->kind == CAPTURE_ANY)
		status = capture_kind(NULL, &r->kind, &r->is_snapshot, &err);
	move_to_standard_input(readers[WHOLE]);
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
		return look_into_pipe(r, feeder);
	off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);

	if (look_for_stream(NULL, r->stored, &r->kind, &err))
		return refuse(&err);
	lseek(STDIN_FILENO, start, SEEK_SET);
	if (r->kind == CAPTURE_ANY && capture_kind(NULL, &r->kind, &r->is_snapshot, &err))
		return refuse(&err);
	lseek(STDIN_FILENO, start, SEEK_SET);
	return 0;
}

/* The decoder would complain too, but it would name a tool, not a recipe. */
static int check_needs(const struct request *r, const char *file)
{
	if (r->recipe->needs == CAPTURE_ANY || r->kind == r->recipe->needs)
		return 0;
	tool_warn("%s needs %s trace, and %s holds %s: try %s", r->recipe->name,
		  capture_trace_name(r->recipe->needs), file ? file : "the input",
		  capture_trace_name(r->kind), wants_pprof(r) ? "profile -f pprof" : "top or list");
	return -1;
}

static int find_kind(struct request *r, pid_t *feeder)
{
	const char *file = NULL;
	size_t at = 0;
	struct error err;

	if (r->kind != CAPTURE_ANY || r->recipe->takes & READS_ANY_KIND)
		return 0;
	for (; at < r->files.len && !file; at++)
		if (can_reread(r->files.at[at]))
			file = r->files.at[at];
	r->kind = r->recipe->needs;
	bool is_known = r->kind != CAPTURE_ANY;
	enum stream_kind *stored = &r->stored[takes_pair(r->recipe) && at == 2];
	enum capture_trace found;

	if (!file && is_known && (r->dry_run || r->files.len > 1))
		return 0;
	if (!file)
		return look_into_stream(r, feeder) || check_needs(r, NULL) ? -1 : 0;
	if (look_for_stream(file, stored, &r->kind, &err))
		return refuse(&err);
	if (*stored || (is_known && r->dry_run))
		return check_needs(r, file);
	if (capture_kind(file, &found, &r->is_snapshot, &err))
		return is_known ? 0 : refuse(&err);
	r->kind = found;
	return check_needs(r, file);
}

int trace_kind_find(struct request *r, pid_t *feeder)
{
	enum capture_trace second;
	struct error ignored; /* the decoder will tell of it */

	if (find_kind(r, feeder))
		return -1;
	if (!takes_pair(r->recipe) || !can_reread(r->files.at[1]) || r->raw ||
	    look_into_file(r->files.at[1], &r->stored[1], &second, &ignored) || second == r->kind ||
	    r->dry_run)
		return 0;
	tool_warn("%s holds %s trace, which cannot be compared with %s", r->files.at[1],
		  capture_trace_name(second), capture_trace_name(r->kind));
	return -1;
}
