#include "base/spill.h"

#include "base/file.h"
#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { HOLE_BYTES_MIN = 16 << 10 };

static const char *folder(void)
{
	const char *given = getenv("TMPDIR");

	return given && *given ? given : "/tmp";
}

static int create(struct spill *s, struct error *err)
{
	char *path = xasprintf("%s/armtrace.XXXXXX", folder());

	s->fd = open(folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	/* Not every file system has O_TMPFILE. */
	if (s->fd < 0 && (s->fd = mkostemp(path, O_CLOEXEC)) >= 0)
		unlink(path);
	s->is_open = s->fd >= 0;
	if (!s->is_open)
		error_errno(err,
			    "cannot make a temporary file in %s (set TMPDIR to another folder)",
			    folder());
	free(path);
	return s->is_open ? 0 : -1;
}

int spill_write(struct spill *s, uint64_t offset, const void *bytes, size_t len, struct error *err)
{
	const char *from = bytes;

	if (!s->is_open && create(s, err))
		return -1;
	/* Trace buffers are often mostly blank, and a hole needs no disk. */
	bool blank = offset >= s->size && len >= HOLE_BYTES_MIN && !*from &&
		     !memcmp(from, from + 1, len - 1);

	for (size_t done = blank ? len - 1 : 0; done < len;) {
		ssize_t n = pwrite(s->fd, from + done, len - done, (off_t)(offset + done));

		if (n >= 0)
			done += (size_t)n;
		else if (errno != EINTR)
			return error_errno(
				err,
				"cannot write a temporary file in %s (set TMPDIR to a folder with more room)",
				folder());
	}
	s->size = MAX(s->size, offset + len);
	return 0;
}

int spill_append(struct spill *s, const void *bytes, size_t len, struct error *err)
{
	return spill_write(s, s->size, bytes, len, err);
}

int spill_read(const struct spill *s, uint64_t offset, void *to, size_t len, struct error *err)
{
	if (file_read_at(s->fd, to, len, offset) != (ssize_t)len)
		return error_errno(err, "cannot read a temporary file in %s", folder());
	return 0;
}

void spill_forget(struct spill *s, uint64_t offset, uint64_t len)
{
	/* A file system that cannot do this only keeps the space until the end. */
	if (s->is_open && len)
		fallocate(s->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
			  (off_t)len);
}

int spill_take(struct spill *s)
{
	int fd = s->fd;

	*s = (struct spill){ 0 };
	return fd;
}

void spill_close(struct spill *s)
{
	if (s->is_open)
		close(spill_take(s));
}
