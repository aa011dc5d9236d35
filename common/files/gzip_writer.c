#include "files/gzip_writer.h"

#include <assert.h>
#include <zlib.h>

/* RFC 1952, 2.3: the comment follows the fixed header, if it is the only optional field. */
#define COMMENT "armtrace result"
#define HEADER_START "\x1f\x8b\x08\x10"
enum { HEADER_BYTES = 10 };

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8, STEP_BYTES = 64 << 10 };

struct gzip_writer {
	z_stream z;
	gz_header header;
	struct buf *out;
};

struct gzip_writer *gzip_writer_new(struct buf *out)
{
	struct gzip_writer *g = xcalloc(1, sizeof(*g));

	if (deflateInit2(&g->z, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	g->header.comment = (Bytef *)COMMENT;
	deflateSetHeader(&g->z, &g->header);
	g->out = out;
	return g;
}

static void deflate_all(struct gzip_writer *g, int flush)
{
	do {
		g->z.next_out = (Bytef *)buf_room(g->out, STEP_BYTES);
		g->z.avail_out = STEP_BYTES;
		deflate(&g->z, flush);
		g->out->len += STEP_BYTES - g->z.avail_out;
	} while (!g->z.avail_out);
	assert(!g->z.avail_in);
}

void gzip_writer_move(struct gzip_writer *g, struct buf *bytes)
{
	for (size_t done = 0; done < bytes->len; done += STEP_BYTES) {
		g->z.next_in = (Bytef *)bytes->at + done;
		g->z.avail_in = (uInt)MIN(bytes->len - done, STEP_BYTES);
		deflate_all(g, Z_NO_FLUSH);
	}
	bytes->len = 0;
}

void gzip_writer_close(struct gzip_writer *g)
{
	deflate_all(g, Z_FINISH);
	deflateEnd(&g->z);
	free(g);
}

bool gzip_writer_probe(const void *bytes, size_t len)
{
	return len >= HEADER_BYTES + sizeof(COMMENT) &&
	       !memcmp(bytes, HEADER_START, strlen(HEADER_START)) &&
	       !memcmp((const char *)bytes + HEADER_BYTES, COMMENT, sizeof(COMMENT));
}
