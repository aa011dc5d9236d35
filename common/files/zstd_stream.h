/* Undoes zstd on bytes that arrive in pieces. */
#ifndef FILES_ZSTD_STREAM_H
#define FILES_ZSTD_STREAM_H
#include "base/cursor.h"
#include "base/error.h"

#include <sys/types.h>

/* Window sizes as powers of two: zstd's own limit, and the most that `zstd --long` can ask for. */
enum { ZSTD_STREAM_WINDOW_USUAL = 27, ZSTD_STREAM_WINDOW_LONG = 31 };

struct zstd_stream {
	struct ZSTD_DCtx_s *context;
	int window;
	bool inside_frame;
	const char *damage; /* zstd's words, once it has met bad data */
};

/* Whether the bytes start with a zstd frame, which may be a skippable one. */
bool zstd_stream_probe(const uint8_t *bytes, size_t len);

struct zstd_stream zstd_stream_new(int window);
void zstd_stream_free(struct zstd_stream *z);

/*
 * Takes some bytes of `from`, and returns how many it wrote; that may be none. Damage is no
 * failure, but a window that is over the limit or does not fit in memory is.
 */
ssize_t zstd_stream_step(struct zstd_stream *z, struct cursor *from, void *to, size_t room,
			 struct error *err);
#endif
