#include "files/store.h"

#include "base/file.h"
#include "base/mem.h"
#include "capture/sniff.h"

#include <fcntl.h>
#include <unistd.h>

enum { COPY_BYTES = 256 << 10, HOLE_BYTES_MIN = 16 << 10 };

int store_read(const struct store *s, uint64_t from, void *to, size_t len, struct error *err)
{
	ssize_t n = file_read_at(s->fd, to, len, s->base + from);

	if (n < 0)
		return error_errno(err, "cannot read byte %" PRIu64, from);
	if ((size_t)n < len)
		return error_set(err, "the file shrank while it was read: byte %" PRIu64 " is gone",
				 from + (uint64_t)n);
	return 0;
}

static bool is_worth_a_hole(const char *bytes, size_t len)
{
	return len >= HOLE_BYTES_MIN && !*bytes && !memcmp(bytes, bytes + 1, len - 1);
}

int store_append(struct store *s, const void *bytes, size_t len, struct error *err)
{
	if (!s->owned) {
		s->fd = file_temporary(err);
		if (s->fd < 0)
			return -1;
		s->owned = true;
	}
	/* Memory that the trace never reached needs no disk. */
	size_t hole = is_worth_a_hole(bytes, len) ? len - 1 : 0;

	if (file_temporary_write(s->fd, (const char *)bytes + hole, len - hole, s->size + hole,
				 err))
		return -1;
	s->size += len;
	return 0;
}

int store_append_input(struct store *s, struct input *in, uint64_t most, struct error *err)
{
	char *block = xmalloc(MIN(most, COPY_BYTES));
	ssize_t n = 0;

	while (most && (n = input_read(in, block, MIN(most, COPY_BYTES), err)) > 0) {
		most -= (uint64_t)n;
		n = store_append(s, block, (size_t)n, err);
		if (n)
			break;
	}
	free(block);
	return (int)n;
}

int store_append_part(struct store *s, const struct store *source, uint64_t from, uint64_t len,
		      struct error *err)
{
	char *block = xmalloc(MIN(len, COPY_BYTES));
	bool failed = false;

	for (uint64_t done = 0; done < len && !failed; done += COPY_BYTES) {
		size_t n = MIN(len - done, COPY_BYTES);

		failed = store_read(source, from + done, block, n, err) ||
			 store_append(s, block, n, err);
	}
	free(block);
	return failed ? -1 : 0;
}

void store_forget(struct store *s, uint64_t from, uint64_t len)
{
	/* A file system that cannot do this only keeps the space until the end. */
	if (s->owned && len)
		fallocate(s->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)from,
			  (off_t)len);
}

int store_of_input(struct store *s, struct input *in, uint64_t most, struct error *err)
{
	uint64_t size;
	int fd = input_seekable(in, &size);

	if (fd >= 0)
		*s = (struct store){ .fd = fd, .size = size };
	s->expansion = input_expansion(in);
	return fd < 0 ? store_append_input(s, in, most, err) : 0;
}

struct input *store_to_input(const struct store *s, const char *name, struct error *err)
{
	struct store copy = { 0 };

	/* An input reads to the end of its file, so it needs one of its own. */
	if (store_append(&copy, "", 0, err) || store_append_part(&copy, s, 0, s->size, err)) {
		store_close(&copy);
		return NULL;
	}
	struct input *in = input_from_fd(copy.fd, name);

	input_limit_expansion(in, s->expansion);
	return in;
}

int store_inflate(struct store *s, const char *name, struct error *err)
{
	struct store plain = { .expansion = s->expansion };
	uint8_t magic[4] = { 0 };

	if (store_read(s, 0, magic, MIN(s->size, sizeof(magic)), err))
		return -1;
	if (!sniff_is_zstd(magic, sizeof(magic)))
		return 0;
	struct input *in = store_to_input(s, name, err);
	bool failed = !in || store_append(&plain, "", 0, err) ||
		      store_append_input(&plain, in, UINT64_MAX, err);

	if (!failed && input_damage(in))
		failed = error_set(err, "%s: %s", name, input_damage(in));
	input_close(in);
	store_close(s);
	*s = plain;
	if (failed)
		store_close(s);
	return failed ? -1 : 0;
}

void store_close(struct store *s)
{
	if (s->owned)
		close(s->fd);
	*s = (struct store){ 0 };
}
