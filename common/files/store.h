/* Bytes that can be read in any order: a stretch of a regular file, or a temporary file. */
#ifndef FILES_STORE_H
#define FILES_STORE_H
#include "files/input.h"

/* All zeros is empty, and the first append makes it a temporary file. */
struct store {
	int fd;
	bool owned; /* store_close closes `fd` */
	uint64_t base, size;
	struct expansion *expansion; /* of the input that these bytes lie in, or NULL */
};

/* The bytes must lie inside the store. Fails if the file has shrunk. */
int store_read(const struct store *s, uint64_t from, void *to, size_t len, struct error *err);

int store_append(struct store *s, const void *bytes, size_t len, struct error *err);
/* Appends `most` bytes, or fewer if the input ends. */
int store_append_input(struct store *s, struct input *in, uint64_t most, struct error *err);
int store_append_part(struct store *s, const struct store *source, uint64_t from, uint64_t len,
		      struct error *err);
/* Gives back the disk space of appended bytes that will not be read again. */
void store_forget(struct store *s, uint64_t from, uint64_t len);

/* An input that has been peeked at but not read: its own file if that can seek, else a copy. */
int store_of_input(struct store *s, struct input *in, uint64_t most, struct error *err);
/* The store from its start, with zstd undone. */
struct input *store_to_input(const struct store *s, const char *name, struct error *err);

/* Replaces zstd data by what it holds, and leaves other bytes alone. Fails if it is damaged. */
int store_inflate(struct store *s, const char *name, struct error *err);

void store_close(struct store *s);
#endif
