/* Compresses a result with gzip, and marks it so that it can be told from a compressed capture. */
#ifndef FILES_GZIP_WRITER_H
#define FILES_GZIP_WRITER_H
#include "base/buf.h"

/* The compressed bytes are appended to `out`, which the caller may empty at any time. */
struct gzip_writer *gzip_writer_new(struct buf *out);
/* Takes all of `bytes`, and empties it. */
void gzip_writer_move(struct gzip_writer *g, struct buf *bytes);
/* Ends the file, and frees `g`. */
void gzip_writer_close(struct gzip_writer *g);

/* Whether a file that starts with these bytes was made here. */
bool gzip_writer_probe(const void *bytes, size_t len);
#endif
