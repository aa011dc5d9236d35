/*
 * Results that reach their files whole or not at all. The bytes wait in a file that has no name,
 * so a run that fails or is killed leaves nothing behind, and an earlier result stays as it was.
 */
#ifndef FILES_OUTPUT_FILE_H
#define FILES_OUTPUT_FILE_H
#include "base/error.h"

struct output_file;

/*
 * NULL and "-" mean standard output. That, a device, a FIFO and a name for an open descriptor
 * (/dev/stdout) cannot be replaced, so they are written at once. A symbolic link stays a link, and
 * a file that is replaced keeps its mode.
 */
struct output_file *output_file_open(const char *path, struct error *err);
/* Lets only its owner read the file that is put in place. */
void output_file_keep_private(struct output_file *f);
/* Where to write, for another process or a stream writer. Do not close it. */
int output_file_fd(const struct output_file *f);
int output_file_write(struct output_file *f, const void *bytes, size_t len, struct error *err);
/* Puts the result in its place. Frees `f`, even on failure. */
int output_file_commit(struct output_file *f, struct error *err);
/* Frees `f`, which may be NULL, and drops the result. */
void output_file_abandon(struct output_file *f);

struct output_content {
	const char *path;
	const void *bytes;
	size_t len;
};

/*
 * Writes several files, and puts none in its place until all are written. Their names may come
 * from a capture, so a link or a FIFO that has one of them is replaced, not followed.
 */
int output_file_write_all(const struct output_content *files, size_t count, struct error *err);
#endif
