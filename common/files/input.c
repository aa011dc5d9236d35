#include "files/input.h"

#include "base/buf.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { READ_AHEAD = 64 << 10, COMPRESSED_BYTES = 128 << 10, STALL_MS = 100 };

struct input {
	char *name;
	int fd; /* -1 when the bytes are in `memory` */
	struct cursor memory;
	uint64_t file_size; /* UNKNOWN unless a regular file read from its start */
	uint64_t file_done;
	bool sniffed, ended, progress;

	struct buf ready;
	size_t skipped; /* of `ready` */
	uint64_t offset;

	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	char *packed_bytes;
	bool inside_frame;
	char *damage;
	struct expansion own, *expansion;

	void (*stalled)(void *arg);
	void *stalled_arg;
	double last_stall;
};

static struct input *input_new(int fd, const char *name)
{
	struct input *in = xcalloc(1, sizeof(*in));

	in->name = xstrdup(name);
	in->fd = fd;
	in->file_size = UNKNOWN;
	return in;
}

struct input *input_from_fd(int fd, const char *name)
{
	struct input *in = input_new(fd, name);
	struct stat st;

	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
		in->file_size = (uint64_t)st.st_size;
	else
		file_widen_pipe(fd);
	return in;
}

struct input *input_from_memory(const void *bytes, size_t len, const char *name)
{
	struct input *in = input_new(-1, name);

	in->memory = cursor_over(bytes, len);
	return in;
}

struct input *input_open(const char *path, struct error *err)
{
	bool standard = !path || streq(path, "-");
	const char *name = standard ? "standard input" : path;

	if (standard && isatty(STDIN_FILENO)) {
		error_set(err, "standard input is a terminal: name a file, or pipe one in");
		return NULL;
	}
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		error_errno(err, "%s", name);
		return NULL;
	}
	return input_from_fd(fd, name);
}

void input_close(struct input *in)
{
	if (!in)
		return;
	if (in->fd >= 0)
		close(in->fd);
	ZSTD_freeDStream(in->zstd);
	buf_free(&in->ready);
	free(in->packed_bytes);
	free(in->damage);
	free(in->name);
	free(in);
}

static bool readable_within(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds) != 0;
}

static void notice_stall(struct input *in)
{
	int patience = STALL_MS - (int)MIN((progress_seconds() - in->last_stall) * 1000, STALL_MS);

	if (readable_within(in->fd, patience))
		return;
	in->stalled(in->stalled_arg);
	in->last_stall = progress_seconds();
}

static ssize_t read_source(struct input *in, void *to, size_t room, struct error *err)
{
	ssize_t n;

	if (in->fd < 0) {
		room = MIN(room, in->memory.left);
		if (room)
			memcpy(to, cursor_take(&in->memory, room), room);
		return (ssize_t)room;
	}
	if (in->stalled && in->file_size == UNKNOWN)
		notice_stall(in);
	while ((n = read(in->fd, to, room)) < 0) {
		if (errno == EAGAIN)
			readable_within(in->fd, -1);
		else if (errno != EINTR)
			return error_errno(err, "%s", in->name);
	}
	in->file_done += (uint64_t)n;
	in->own.packed = MAX(in->own.packed, in->file_done);
	if (in->progress && in->file_size != UNKNOWN)
		progress_report(in->name, in->file_done, in->file_size);
	return n;
}

/* A window that cannot be had is no damage: the data may be sound. */
static int check_window(const struct input *in, size_t result, struct error *err)
{
	switch (ZSTD_getErrorCode(result)) {
	case ZSTD_error_frameParameter_windowTooLarge:
		return error_set(err, "%s: the zstd window is over %d GiB, which is the limit",
				 in->name, 1 << (INPUT_WINDOW_LOG_MAX - 30));
	case ZSTD_error_memory_allocation:
		return error_set(err,
				 "%s: out of memory for the zstd window; unpack the file first",
				 in->name);
	default:
		return 0;
	}
}

static ssize_t read_compressed(struct input *in, void *to, size_t room, struct error *err)
{
	ZSTD_outBuffer out = { to, room, 0 };

	while (!in->damage) {
		if (in->inside_frame || in->packed.pos < in->packed.size) {
			/*
			 * zstd forgets what it wrote in a call that fails, so give it little at a
			 * time.
			 */
			ZSTD_inBuffer step = in->packed;

			step.size = MIN(step.size, step.pos + READ_AHEAD / 4);
			size_t hint = ZSTD_decompressStream(in->zstd, &out, &step);

			if (check_window(in, hint, err))
				return -1;
			in->packed.pos = step.pos;
			in->inside_frame = hint != 0;
			if (ZSTD_isError(hint))
				in->damage = xasprintf(
					"the zstd data is damaged near byte %" PRIu64 " (%s)",
					in->file_done -
						MIN(in->file_done, in->packed.size - step.pos),
					ZSTD_getErrorName(hint));
			if (out.pos)
				break;
		}
		if (in->damage || in->packed.pos < in->packed.size)
			continue;
		ssize_t n = read_source(in, in->packed_bytes, COMPRESSED_BYTES, err);

		if (n == 0 && in->inside_frame)
			in->damage = xstrdup("the zstd data is cut short");
		if (n <= 0)
			return n;
		in->packed = (ZSTD_inBuffer){ in->packed_bytes, (size_t)n, 0 };
	}
	return expansion_add(in->expansion, out.pos, err) ? -1 : (ssize_t)out.pos;
}

static ssize_t read_some(struct input *in, void *to, size_t room, struct error *err)
{
	ssize_t n = in->zstd ? read_compressed(in, to, room, err) : read_source(in, to, room, err);

	in->ended = n == 0;
	return n;
}

static int fill(struct input *in, size_t want, struct error *err)
{
	if (in->ready.len - in->skipped >= want)
		return 0;
	buf_consume(&in->ready, in->skipped);
	in->skipped = 0;
	while (in->ready.len < want && !in->ended) {
		/*
		 * Little is read beyond a large request, since the next one would have to move it.
		 */
		size_t missing = want - in->ready.len;
		size_t room = missing < READ_AHEAD / 4
				      ? READ_AHEAD
				      : MIN(missing + 16, in->ready.len + (1 << 20));
		ssize_t n = read_some(in, buf_room(&in->ready, room), room, err);

		if (n < 0)
			return -1;
		in->ready.len += (size_t)n;
	}
	return 0;
}

static int sniff(struct input *in, struct error *err)
{
	if (in->sniffed)
		return 0;
	if (fill(in, 4, err))
		return -1;
	in->sniffed = true;
	uint32_t magic = in->ready.len >= 4 ? load32(in->ready.at) : 0;

	if (magic != ZSTD_MAGICNUMBER &&
	    (magic & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START)
		return 0;
	in->zstd = ZSTD_createDStream();
	if (!in->zstd)
		out_of_memory();
	ZSTD_DCtx_setParameter(in->zstd, ZSTD_d_windowLogMax, INPUT_WINDOW_LOG_MAX);
	in->packed_bytes = xmalloc(COMPRESSED_BYTES);
	memcpy(in->packed_bytes, in->ready.at, in->ready.len);
	in->packed = (ZSTD_inBuffer){ in->packed_bytes, in->ready.len, 0 };
	in->ready.len = 0;
	return 0;
}

ssize_t input_peek(struct input *in, size_t want, const uint8_t **bytes, struct error *err)
{
	if (sniff(in, err) || fill(in, want, err))
		return -1;
	*bytes = (const uint8_t *)in->ready.at + in->skipped;
	return (ssize_t)(in->ready.len - in->skipped);
}

void input_skip(struct input *in, size_t n)
{
	in->skipped += n;
	in->offset += n;
}

ssize_t input_read(struct input *in, void *to, size_t len, struct error *err)
{
	const uint8_t *bytes;
	ssize_t have = input_peek(in, len < READ_AHEAD ? len : 0, &bytes, err);

	if (have < 0)
		return -1;
	size_t done = MIN((size_t)have, len);

	if (done)
		memcpy(to, bytes, done);
	input_skip(in, done);
	while (done < len && !in->ended) {
		ssize_t n = read_some(in, (char *)to + done, len - done, err);

		if (n < 0)
			return -1;
		done += (size_t)n;
		in->offset += (uint64_t)n;
	}
	return (ssize_t)done;
}

const char *input_name(const struct input *in)
{
	return in->name;
}

uint64_t input_offset(const struct input *in)
{
	return in->offset;
}

const char *input_damage(const struct input *in)
{
	return in->damage;
}

int input_seekable(const struct input *in, uint64_t *size)
{
	*size = in->file_size;
	return in->zstd || in->file_size == UNKNOWN ? -1 : in->fd;
}

void input_limit_expansion(struct input *in, struct expansion *outer)
{
	in->expansion = outer ? outer : &in->own;
	if (in->file_size != UNKNOWN)
		in->own.packed = in->file_size;
}

struct expansion *input_expansion(const struct input *in)
{
	return in->expansion;
}

void input_on_stall(struct input *in, void (*stalled)(void *arg), void *arg)
{
	in->stalled = stalled;
	in->stalled_arg = arg;
	in->last_stall = progress_seconds();
}

void input_show_progress(struct input *in)
{
	in->progress = true;
}
