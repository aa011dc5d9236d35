#include "files/input.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/progress.h"
#include "files/zstd_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { READ_AHEAD = 64 << 10, BLOCK_BYTES = 128 << 10, STALL_MS = 100 };

struct input {
	char *name;
	enum { FROM_FD, FROM_STORE, FROM_MEMORY, FROM_LAYER } source;
	struct input_layer *layer;
	struct store file; /* its size is UNKNOWN unless it is a whole regular file */
	struct cursor memory;
	uint64_t file_done;
	bool sniffed, ended, progress, omits_name;

	struct buf ready;
	size_t skipped; /* of `ready` */
	uint64_t offset;

	struct zstd_stream zstd;
	struct cursor packed; /* what zstd has yet to take of `packed_bytes` */
	char *packed_bytes;
	char *damage;

	void (*stalled)(void *arg);
	void *stalled_arg;
	double last_stall;
};

static struct input *input_new(int source, struct store file, const char *name)
{
	struct input *in = xcalloc(1, sizeof(*in));

	in->name = xstrdup(name);
	in->source = source;
	in->file = file;
	in->omits_name = source == FROM_STORE;
	return in;
}

struct input *input_from_fd(int fd, const char *name)
{
	struct store file = { .fd = fd, .owned = true, .size = UNKNOWN };
	struct stat st;

	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
		file.size = (uint64_t)st.st_size;
	else
		file_widen_pipe(fd);
	return input_new(FROM_FD, file, name);
}

struct input *input_from_store(struct store file, const char *name)
{
	return input_new(FROM_STORE, store_part(file, 0, file.size), name);
}

struct input *input_from_memory(const void *bytes, size_t len, const char *name)
{
	struct input *in = input_new(FROM_MEMORY, (struct store){ .size = UNKNOWN }, name);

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
			  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0) {
		error_errno(err, "%s", name);
		return NULL;
	}
	struct termios mode;

	/* A serial port would else echo its bytes, and change some. Its speed stays as it was set.
	 */
	if (!tcgetattr(fd, &mode) && tcgetsid(fd) < 0) {
		cfmakeraw(&mode);
		tcsetattr(fd, TCSANOW, &mode);
	}
	return input_from_fd(fd, name);
}

void input_add_layer(struct input *in, struct input_layer *layer)
{
	layer->packed = memcpy(xmalloc(sizeof(*in)), in, sizeof(*in));
	*in = (struct input){ .name = xstrdup(in->name),
			      .source = FROM_LAYER,
			      .layer = layer,
			      .omits_name = in->omits_name };
	in->file = store_part(layer->packed->file, 0, layer->packed->file.size);
	layer->packed->omits_name = true;
}

/* The input that reads the file, under all layers. */
static struct input *bottom(struct input *in)
{
	while (in->layer)
		in = in->layer->packed;
	return in;
}

void input_close(struct input *in)
{
	if (!in)
		return;
	if (in->layer) {
		input_close(in->layer->packed);
		free(in->layer->damage);
		in->layer->close(in->layer);
	}
	store_close(&in->file);
	zstd_stream_free(&in->zstd);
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

	if (readable_within(in->file.fd, patience))
		return;
	in->stalled(in->stalled_arg);
	in->last_stall = progress_seconds();
}

static ssize_t read_fd(struct input *in, void *to, size_t room, struct error *err)
{
	ssize_t n;

	if (in->stalled && input_is_pipe(in))
		notice_stall(in);
	while ((n = read(in->file.fd, to, room)) < 0) {
		if (errno == EAGAIN)
			readable_within(in->file.fd, -1);
		else if (errno != EINTR)
			return error_set(err, "%s", strerror(errno));
	}
	if (in->file.expansion && input_is_pipe(in))
		in->file.expansion->packed += (uint64_t)n;
	return n;
}

static ssize_t read_source(struct input *in, void *to, size_t room, struct error *err)
{
	if (in->layer)
		return in->layer->read(in->layer, to, room, err);
	if (in->source == FROM_MEMORY) {
		room = MIN(room, in->memory.left);
		if (room)
			memcpy(to, cursor_take(&in->memory, room), room);
		return (ssize_t)room;
	}
	size_t len = MIN(room, in->file.size - MIN(in->file_done, in->file.size));
	ssize_t n = in->source == FROM_FD ? read_fd(in, to, room, err)
		    : store_read(&in->file, in->file_done, to, len, err) ? -1
									 : (ssize_t)len;

	in->file_done += (uint64_t)MAX(n, 0);
	if (in->progress && !input_is_pipe(in))
		progress_report(in->name, in->file_done, in->file.size);
	return n;
}

static ssize_t read_compressed(struct input *in, void *to, size_t room, struct error *err)
{
	while (!in->damage) {
		ssize_t n = in->zstd.inside_frame || in->packed.left
				    ? zstd_stream_step(&in->zstd, &in->packed, to, room, err)
				    : 0;

		if (in->zstd.damage)
			in->damage =
				xasprintf("the zstd data is damaged near byte %" PRIu64 " (%s)",
					  in->file_done - MIN(in->file_done, in->packed.left),
					  in->zstd.damage);
		if (n > 0 && expansion_add(in->file.expansion, (uint64_t)n, err))
			return -1;
		if (n)
			return n;
		if (in->damage || in->packed.left)
			continue;
		n = read_source(in, in->packed_bytes, BLOCK_BYTES, err);
		if (n == 0 && in->zstd.inside_frame)
			in->damage = xstrdup("the zstd data is cut short");
		if (n <= 0)
			return n;
		in->packed = cursor_over(in->packed_bytes, (size_t)n);
	}
	return 0;
}

static ssize_t read_some(struct input *in, void *to, size_t room, struct error *err)
{
	ssize_t n = (in->zstd.context ? read_compressed : read_source)(in, to, room, err);

	in->ended = n == 0;
	return n < 0 && !in->omits_name ? error_prefix(err, "%s", in->name) : n;
}

static int fill(struct input *in, size_t want, struct error *err)
{
	if (in->ready.len - in->skipped >= want)
		return 0;
	buf_consume(&in->ready, in->skipped);
	in->skipped = 0;
	while (in->ready.len < want && !in->ended) {
		/*
		 * Read little beyond a large request: the next one would have to move it. A store
		 * is read in smaller steps, since its readers often seek.
		 */
		size_t missing = want - in->ready.len;
		size_t room = missing < READ_AHEAD / 4
				      ? READ_AHEAD / (in->source == FROM_STORE ? 4 : 1)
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
	if (!zstd_stream_probe((const uint8_t *)in->ready.at, in->ready.len))
		return 0;
	in->zstd = zstd_stream_new(ZSTD_STREAM_WINDOW_LONG);
	in->packed_bytes = xmalloc(BLOCK_BYTES);
	memcpy(in->packed_bytes, in->ready.at, in->ready.len);
	in->packed = cursor_over(in->packed_bytes, in->ready.len);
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

const char *input_name(const struct input *in)
{
	return in->name;
}

void input_omit_name(struct input *in)
{
	in->omits_name = true;
}

uint64_t input_offset(const struct input *in)
{
	return in->offset;
}

const char *input_damage(const struct input *in)
{
	/* Damage to a lower layer cuts those above it short, so it is the cause. */
	const char *below = in->layer ? input_damage(in->layer->packed) : NULL;

	return below ? below : in->layer && in->layer->damage ? in->layer->damage : in->damage;
}

bool input_is_compressed(const struct input *in)
{
	return in->zstd.context || in->layer;
}

bool input_is_pipe(const struct input *in)
{
	return in->file.size == UNKNOWN;
}

bool input_seekable(const struct input *in, struct store *file)
{
	*file = store_part(in->file, 0, in->file.size);
	return !input_is_compressed(in) && !input_is_pipe(in);
}

int input_seek(struct input *in, uint64_t offset)
{
	in->sniffed = true;
	if (offset >= in->offset && offset - in->offset <= in->ready.len - in->skipped) {
		input_skip(in, offset - in->offset);
		return 0;
	}
	if (offset > INT64_MAX ||
	    (in->source == FROM_FD && lseek(in->file.fd, (off_t)offset, SEEK_SET) < 0))
		return -1;
	in->offset = in->file_done = offset;
	in->ready.len = in->skipped = 0;
	in->ended = false;
	return 0;
}

int input_spill(struct input *in, uint64_t most, struct spill *to, struct error *err)
{
	const uint8_t *bytes;

	for (size_t len; most; most -= len) {
		ssize_t have = input_peek(in, MIN(most, BLOCK_BYTES), &bytes, err);

		if (have <= 0)
			return (int)have;
		len = MIN(most, (size_t)have);
		if (spill_append(to, bytes, len, err))
			return -1;
		input_skip(in, len);
	}
	return 0;
}

int input_to_store(struct input *in, uint64_t most, struct store *to, struct error *err)
{
	struct spill copy = { 0 };

	if (input_seekable(in, to))
		return 0;
	int status = input_spill(in, most, &copy, err);

	*to = (struct store){ copy.fd, copy.is_open, 0, copy.size, in->file.expansion };
	return status;
}

void input_limit_expansion(struct input *in, struct expansion *expansion)
{
	in->file.expansion = expansion;
	expansion->packed += input_is_pipe(in) ? 0 : in->file.size;
}

struct expansion *input_expansion(const struct input *in)
{
	return in->file.expansion;
}

void input_on_stall(struct input *in, void (*stalled)(void *arg), void *arg)
{
	in = bottom(in);
	in->stalled = stalled;
	in->stalled_arg = arg;
	in->last_stall = progress_seconds();
}

void input_show_progress(struct input *in)
{
	bottom(in)->progress = true;
}
