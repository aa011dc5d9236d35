#include "files/store.h"

#include "base/file.h"
#include "base/mem.h"

#include <unistd.h>

enum { COPY_BYTES = 256 << 10, ALIGN_BYTES = 16 };

/* The free bytes allow for a buffer that is mostly blank. The ratio is half deflate's best. */
enum { FREE_BYTES = 1 << 30, RATIO_MAX = 500 };

int expansion_add(struct expansion *e, uint64_t bytes, struct error *err)
{
	if (!e)
		return 0;
	e->unpacked += bytes;
	if (e->unpacked <= FREE_BYTES || (e->unpacked - FREE_BYTES) / RATIO_MAX <= e->packed)
		return 0;
	return error_set(err,
			 "its %" PRIu64
			 " bytes unpack to more than %d GiB plus %d times their size, "
			 "which is the limit; if it is a true capture, unpack it first",
			 e->packed, FREE_BYTES >> 30, RATIO_MAX);
}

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

int store_copy(struct store s, struct spill *to, struct error *err)
{
	char *block = xmalloc(MIN(s.size, COPY_BYTES));
	bool failed = false;

	for (uint64_t done = 0; done < s.size && !failed; done += COPY_BYTES) {
		size_t n = MIN(s.size - done, COPY_BYTES);

		failed = store_read(&s, done, block, n, err) || spill_append(to, block, n, err);
	}
	free(block);
	return failed ? -1 : 0;
}

int store_align(struct spill *spill, struct error *err)
{
	return spill_append(spill, (char[ALIGN_BYTES]){ 0 }, -spill->size % ALIGN_BYTES, err);
}

void store_close(struct store *s)
{
	if (s->owned)
		close(s->fd);
	*s = (struct store){ 0 };
}
