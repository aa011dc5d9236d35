#include "files/output_file.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LINKS_MAX = 40, COPY_BYTES = 1 << 16 };

struct output_file {
	mode_t withheld; /* permissions that it must not get */
	char *name;	 /* for messages */
	char *target; /* the file that a commit replaces; NULL if `fd` is the destination itself */
	bool overwrite; /* no file can be made beside the target, so a commit copies into it */
	int fd;
};

/* `name` in the folder that holds `path`. */
static char *beside(const char *path, const char *name)
{
	return xasprintf("%.*s%s", path_folder_len(path), path, name);
}

static bool is_in_proc(const char *path)
{
	char *folder = beside(path, ".");
	struct statfs fs;
	bool found = !statfs(folder, &fs) && fs.f_type == PROC_SUPER_MAGIC;

	free(folder);
	return found;
}

/* Where a chain of links ends, even if no file is there yet. NULL if it names a descriptor. */
static char *follow_links(const char *path)
{
	char *at = xstrdup(path), link[PATH_MAX];
	ssize_t len;

	for (int i = 0; at && i < LINKS_MAX && (len = readlink(at, link, PATH_MAX - 1)) > 0; i++) {
		link[len] = '\0';
		char *next = is_in_proc(at) ? NULL
			     : *link == '/' ? xstrdup(link)
					    : beside(at, link);

		free(at);
		at = next;
	}
	return at;
}

/* Makes a hidden file beside the target. Returns its descriptor, or -1 with `*name` NULL. */
static int make_hidden(const char *target, char **name)
{
	*name = beside(target, ".armtrace.XXXXXX");
	int fd = mkostemp(*name, O_CLOEXEC);

	if (fd < 0) {
		free(*name);
		*name = NULL;
	}
	return fd;
}

static int make_unnamed(const char *target)
{
	char *name = beside(target, ".");
	int fd = open(name, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	free(name);
	if (fd < 0 && (fd = make_hidden(target, &name)) >= 0) {
		unlink(name);
		free(name);
	}
	return fd;
}

static int open_direct(const char *path, const struct stat *st)
{
	struct stat out;

	/* To open it again would lose the position, and the >> of the shell. */
	if (!fstat(STDOUT_FILENO, &out) && out.st_dev == st->st_dev && out.st_ino == st->st_ino)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC | (S_ISREG(st->st_mode) ? O_APPEND : 0));
}

/* Leaves `fd` at -1, and errno set, on failure. */
static void open_path(struct output_file *f, const char *path)
{
	struct stat st = { 0 };
	bool exists = !stat(path, &st);

	if (exists ? access(path, W_OK) : errno != ENOENT)
		return;
	if (!exists || S_ISREG(st.st_mode))
		f->target = follow_links(path);
	f->fd = f->target ? make_unnamed(f->target) : open_direct(path, &st);
	f->overwrite = f->target && f->fd < 0 && exists && errno == EACCES;
}

struct output_file *output_file_open(const char *path, struct error *err)
{
	bool standard = !path || streq(path, "-");
	struct output_file *f = xmalloc(sizeof(*f));
	struct spill spill = { 0 };

	*f = (struct output_file){ .name = xstrdup(standard ? "standard output" : path), .fd = -1 };
	if (standard)
		f->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		open_path(f, path);
	if (f->overwrite)
		f->fd = spill_append(&spill, "", 0, err) ? -1 : spill_take(&spill);
	else if (f->fd < 0)
		error_errno(err, "cannot write to %s", f->name);
	if (f->fd >= 0)
		return f;
	output_file_abandon(f);
	return NULL;
}

void output_file_keep_private(struct output_file *f)
{
	f->withheld = S_IRWXG | S_IRWXO;
}

int output_file_fd(const struct output_file *f)
{
	return f->fd;
}

int output_file_write(struct output_file *f, const void *bytes, size_t len, struct error *err)
{
	return file_write(f->fd, bytes, len) ? error_errno(err, "cannot write to %s", f->name) : 0;
}

void output_file_abandon(struct output_file *f)
{
	if (!f)
		return;
	if (f->fd >= 0)
		close(f->fd);
	free(f->name);
	free(f->target);
	free(f);
}

/* Gives `fd` the owner and mode of the file that it will replace, or those of a new file. */
static void inherit_mode(int fd, const char *target, mode_t withheld)
{
	mode_t mask = umask(0), mode = 0666 & ~mask;
	struct stat st;

	umask(mask);
	if (!lstat(target, &st) && S_ISREG(st.st_mode)) {
		mode = st.st_mode & 0777;
		/* The rights of the old group must not go to another. */
		if (fchown(fd, st.st_uid, st.st_gid) && fchown(fd, (uid_t)-1, st.st_gid))
			mode &= ~(mask & 0070);
	}
	fchmod(fd, mode & ~withheld); /* some file systems have no modes */
}

/* Copies all of `from`, and closes `to`, which may be -1 from a failed open. */
static int copy_and_close(int from, int to)
{
	char block[COPY_BYTES];
	uint64_t done = 0;
	ssize_t n;

	if (to < 0)
		return -1;
	while ((n = file_read_at(from, block, sizeof(block), done)) > 0 &&
	       !file_write(to, block, (size_t)n))
		done += (uint64_t)n;
	return close(to) || n ? -1 : 0;
}

/* Gives the unnamed file a hidden name, or copies it to one where it cannot be linked. */
static int name_result(const struct output_file *f, char **hidden)
{
	char self[32];
	int fd = make_hidden(f->target, hidden);

	if (fd < 0)
		return -1;
	close(fd);
	unlink(*hidden);
	snprintf(self, sizeof(self), "/proc/self/fd/%d", f->fd);
	inherit_mode(f->fd, f->target, f->withheld);
	if (!linkat(AT_FDCWD, self, AT_FDCWD, *hidden, AT_SYMLINK_FOLLOW))
		return 0;
	fd = open(*hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0)
		inherit_mode(fd, f->target, f->withheld);
	return copy_and_close(f->fd, fd);
}

static int replace_target(struct output_file *f)
{
	char *hidden = NULL;
	int status = f->overwrite || name_result(f, &hidden) ? -1 : rename(hidden, f->target);
	/* A mount point, or another user's file in a sticky folder, can only be overwritten. */
	bool overwrite = f->overwrite || (status && (errno == EBUSY || errno == EPERM));
	int cause = errno;

	if (status && hidden)
		unlink(hidden);
	free(hidden);
	errno = cause;
	if (overwrite)
		return copy_and_close(f->fd, open(f->target, O_WRONLY | O_TRUNC | O_CLOEXEC));
	return status;
}

/* Signals wait while a hidden file has a name, so that none leaves one behind. */
static sigset_t block_signals(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	return before;
}

int output_file_commit(struct output_file *f, struct error *err)
{
	sigset_t before = block_signals();
	int status = 0;

	if (f->target && replace_target(f))
		status = error_errno(err, "cannot write to %s", f->name);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	output_file_abandon(f);
	return status;
}

static int write_hidden(const struct output_content *file, char **hidden)
{
	int fd = make_hidden(file->path, hidden);
	struct stat st;

	if (fd < 0)
		return -1;
	inherit_mode(fd, file->path, 0);
	int status = file_write(fd, file->bytes, file->len);

	if (close(fd) || status)
		return -1;
	/* The rename would fail, and perhaps after others had succeeded. */
	if (!lstat(file->path, &st) && S_ISDIR(st.st_mode)) {
		errno = EISDIR;
		return -1;
	}
	return 0;
}

int output_file_write_all(const struct output_content *files, size_t count, struct error *err)
{
	char **hidden = xcalloc(count, sizeof(*hidden));
	sigset_t before = block_signals();
	int status = 0;

	for (size_t i = 0; i < count && !status; i++)
		if (write_hidden(&files[i], &hidden[i]))
			status = error_errno(err, "cannot write to %s", files[i].path);
	for (size_t i = 0; i < count && hidden[i]; i++) {
		if (!status && rename(hidden[i], files[i].path))
			status = error_errno(err, "cannot write to %s", files[i].path);
		if (status)
			unlink(hidden[i]);
		free(hidden[i]);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	free(hidden);
	return status;
}
