/* Writes a tar archive, compressed with zstd, through libarchive. */
#ifndef FILES_TAR_WRITER_H
#define FILES_TAR_WRITER_H
#include "base/error.h"

struct tar_writer;

/* `name` is for messages. The first failure sticks, and tar_writer_finish reports it. */
struct tar_writer *tar_writer_new(int fd, const char *name);
/* Starts a regular file, to which tar_writer_add must then give exactly `size` bytes. */
void tar_writer_start(struct tar_writer *w, const char *path, uint64_t size);
void tar_writer_add(struct tar_writer *w, const void *bytes, size_t len);
int tar_writer_finish(struct tar_writer *w, struct error *err);
/* An unfinished archive is left without its end, so that no reader takes it for whole. */
void tar_writer_free(struct tar_writer *w);
#endif
