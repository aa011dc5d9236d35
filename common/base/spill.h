/*
 * A temporary file under TMPDIR, for what does not fit in memory. It has no name, so nothing is
 * left behind however the tool ends.
 */
#ifndef BASE_SPILL_H
#define BASE_SPILL_H
#include "base/error.h"

/* All zeros is empty. The first append makes the file, even if it adds no bytes. */
struct spill {
	bool is_open;
	int fd;
	uint64_t size;
};

int spill_append(struct spill *s, const void *bytes, size_t len, struct error *err);
/* Writes anywhere, also past the end. */
int spill_write(struct spill *s, uint64_t offset, const void *bytes, size_t len, struct error *err);
/* The bytes must lie before the end. */
int spill_read(const struct spill *s, uint64_t offset, void *to, size_t len, struct error *err);
/* Gives back the disk space of bytes that will not be read again. */
void spill_forget(struct spill *s, uint64_t offset, uint64_t len);
/* Empties the spill, and gives the caller its file to read from the start and close. */
int spill_take(struct spill *s);
void spill_close(struct spill *s);
#endif
