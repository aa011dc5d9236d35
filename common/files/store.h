/* Bytes that can be read in any order: a stretch of a regular file or of a spill. */
#ifndef FILES_STORE_H
#define FILES_STORE_H
#include "base/spill.h"

/*
 * Bounds how far packed input may grow, so that a small file cannot fill a disk. One count serves
 * all the layers of an input, or their ratios would multiply.
 */
struct expansion {
	uint64_t packed; /* bytes that came from outside */
	uint64_t unpacked;
};

/* Counts unpacked bytes, and fails once they pass the limit. With NULL there is no limit. */
int expansion_add(struct expansion *e, uint64_t bytes, struct error *err);

/* All zeros is empty. */
struct store {
	int fd;
	bool owned; /* store_close closes `fd` */
	uint64_t base, size;
	struct expansion *expansion; /* of the input that these bytes lie in, or NULL */
};

/* These two borrow the file. */
static inline struct store store_of_spill(const struct spill *spill)
{
	return (struct store){ .fd = spill->fd, .size = spill->size };
}

static inline struct store store_part(struct store s, uint64_t from, uint64_t len)
{
	return (struct store){ s.fd, false, s.base + from, len, s.expansion };
}

/* The bytes must lie inside the store. Fails if the file has shrunk. */
int store_read(const struct store *s, uint64_t from, void *to, size_t len, struct error *err);
/* Appends all its bytes to a spill. */
int store_copy(struct store s, struct spill *to, struct error *err);
/* Pads a spill, so that a file that is appended next can be mapped and read as any type. */
int store_align(struct spill *spill, struct error *err);
void store_close(struct store *s);
#endif
