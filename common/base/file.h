/* Files by descriptor: whole reads and writes, and paths that are not trusted. */
#ifndef BASE_FILE_H
#define BASE_FILE_H
#include "base/error.h"

#include <sys/uio.h>

/*
 * Opens for reading, but only a regular file, so a path from a capture cannot block on a FIFO or
 * wake a device. Returns the descriptor, or -1 with errno set. `size` may be NULL.
 */
int file_open_regular(const char *path, uint64_t *size);

/* Reads until `len` bytes or the end of the file. Returns how many, or -1 with errno set. */
ssize_t file_read_at(int fd, void *to, size_t len, uint64_t offset);

/* Writes all the bytes. Returns 0, or -1 with errno set. */
int file_write(int fd, const void *bytes, size_t len);

/* The same from several places. It uses `parts` up. */
int file_write_parts(int fd, struct iovec *parts, size_t count);

/* Asks for a larger buffer if `fd` is a pipe. A refusal only costs speed. */
void file_widen_pipe(int fd);
#endif
