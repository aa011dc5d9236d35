/* Undoes gzip, xz, bzip2 and lz4 on an input, with libarchive. An input undoes zstd by itself. */
#ifndef FILES_DECOMPRESS_H
#define FILES_DECOMPRESS_H
#include "files/input.h"

/* The endings that compressors give a file's name, up to a NULL. */
extern const char *const decompress_suffixes[];

/* The length of a name without any such endings. */
size_t decompress_plain_len(const char *name);

/*
 * Makes an input that was at most peeked at give its plain bytes, however many layers of
 * compression lie over them.
 */
int decompress_input(struct input *in, struct error *err);

/* Replaces a compressed file by what it holds, and leaves any other alone. Fails on damage. */
int decompress_store(struct store *file, const char *name, struct error *err);
/* Whether input that starts so may have a compression other than zstd. */
bool decompress_may_start(const uint8_t *bytes, size_t len);
#endif
