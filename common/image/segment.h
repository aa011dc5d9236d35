/* Where the parts of a binary lie: by the `off` of rows, and by address. */
#ifndef IMAGE_SEGMENT_H
#define IMAGE_SEGMENT_H
#include "base/mem.h"

struct segment {
	uint64_t off, address;
	uint64_t file_off; /* the same as `off`, except in the kernel and its modules */
	uint64_t file_size, memory_size;
	uint64_t zeros_off; /* the `off` of the first byte past `file_size` */
	uint64_t align;
	bool exec, writable;
};

typedef VEC(struct segment) segment_list;

/* The segment whose bytes in the file include `off`, or NULL. */
const struct segment *segments_find(const segment_list *list, uint64_t off);
/* Both give UNKNOWN outside the segments. */
uint64_t segments_address(const segment_list *list, uint64_t off);
uint64_t segments_offset(const segment_list *list, uint64_t address);
#endif
