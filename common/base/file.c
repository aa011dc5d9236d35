#include "base/file.h"

#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

static int require_regular(const struct stat *st)
{
	if (S_ISREG(st->st_mode))
		return 0;
	errno = S_ISDIR(st->st_mode) ? EISDIR : EINVAL;
	return -1;
}

int file_open_regular(const char *path, uint64_t *size)
{
	struct stat st;

	/* Merely opening a device can act on it, so look first; then check what was opened. */
	int fd = stat(path, &st) || require_regular(&st)
			 ? -1
			 : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0) {
		stop_if_exhausted(path);
		return -1;
	}
	if (fstat(fd, &st) || require_regular(&st)) {
		close(fd);
		return -1;
	}
	if (size)
		*size = (uint64_t)st.st_size;
	return fd;
}

ssize_t file_read_at(int fd, void *to, size_t len, uint64_t offset)
{
	size_t done = 0;

	if (offset > INT64_MAX - len)
		return 0;
	while (done < len) {
		ssize_t n = pread(fd, (char *)to + done, len - done, (off_t)(offset + done));

		if (n == 0)
			break;
		if (n > 0)
			done += (size_t)n;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

int file_write(int fd, const void *bytes, size_t len)
{
	return file_write_parts(fd, &(struct iovec){ (void *)bytes, len }, 1);
}

int file_write_parts(int fd, struct iovec *parts, size_t count)
{
	for (size_t done = 0;;) {
		for (; count && done >= parts->iov_len; parts++, count--)
			done -= parts->iov_len;
		if (!count)
			return 0;
		parts->iov_base = (char *)parts->iov_base + done;
		parts->iov_len -= done;
		ssize_t n = writev(fd, parts, (int)count);

		done = n > 0 ? (size_t)n : 0;
		if (n < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (n < 0 && errno != EINTR)
			return -1;
	}
}

void file_widen_pipe(int fd)
{
	fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
}
