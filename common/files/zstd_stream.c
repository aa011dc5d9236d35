#include "files/zstd_stream.h"

#include "base/mem.h"

#include <zstd.h>
#include <zstd_errors.h>

/* zstd forgets what it wrote in a call that fails, so it gets little at a time. */
enum { STEP_BYTES = 16 << 10 };

bool zstd_stream_probe(const uint8_t *bytes, size_t len)
{
	uint32_t magic = len >= 4 ? load32(bytes) : 0;

	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

struct zstd_stream zstd_stream_new(int window)
{
	struct zstd_stream z = { .context = ZSTD_createDCtx(), .window = window };

	if (!z.context)
		out_of_memory();
	ZSTD_DCtx_setParameter(z.context, ZSTD_d_windowLogMax, window);
	return z;
}

void zstd_stream_free(struct zstd_stream *z)
{
	ZSTD_freeDCtx(z->context);
}

ssize_t zstd_stream_step(struct zstd_stream *z, struct cursor *from, void *to, size_t room,
			 struct error *err)
{
	ZSTD_inBuffer in = { from->at, MIN(from->left, STEP_BYTES), 0 };
	ZSTD_outBuffer out = { to, room, 0 };
	size_t result = ZSTD_decompressStream(z->context, &out, &in);

	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_set(err, "the zstd window is over %g GiB, which is the limit",
				 (double)(UINT64_C(1) << z->window) / (1 << 30));
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return error_set(err, "out of memory for the zstd window; unpack the file first");
	cursor_take(from, in.pos);
	z->inside_frame = result != 0;
	if (ZSTD_isError(result))
		z->damage = ZSTD_getErrorName(result);
	return (ssize_t)out.pos;
}
