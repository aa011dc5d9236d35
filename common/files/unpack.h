/* Archives of binaries, and compressed files, unpacked into the spool by libarchive. */
#ifndef FILES_UNPACK_H
#define FILES_UNPACK_H
#include "files/blob.h"

/* The first bytes of a host file, if it is a regular one. Returns how many. */
size_t unpack_peek(const char *path, void *head, size_t len);
/* Whether the host file begins like a tar or zip archive, compressed or not. */
bool unpack_is_archive(const char *path);

/*
 * Spools each regular member that is `wanted`, by its name and first bytes, and gives it to `add`.
 */
int unpack_archive(struct blobs *blobs, const char *path,
		   bool (*wanted)(const char *name, const void *head, size_t len),
		   void (*add)(void *arg, struct blobs *blobs, const char *name, struct blob *b),
		   void *arg, struct error *err);

/* Undoes xz, zstd or gzip on these bytes of a blob. NULL if they are none of those, or damaged. */
struct blob *unpack_bytes(struct blobs *blobs, const struct blob *from, uint64_t off, uint64_t len);
#endif
