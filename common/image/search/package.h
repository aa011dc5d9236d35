/*
 * Android runs a library straight from its package, a zip file in which it lies uncompressed.
 * simpleperf names the map PACKAGE!/ENTRY. perf names it PACKAGE, with offsets in that.
 */
#ifndef IMAGE_SEARCH_PACKAGE_H
#define IMAGE_SEARCH_PACKAGE_H
#include "files/blob.h"

struct package_library {
	const char *entry; /* its path in the package */
	uint64_t off, size;
};

typedef VEC(struct package_library) package_library_list;

/* Appends the ELF files that can be run from a package. The names last as long as the blobs. */
void package_list(struct blobs *blobs, const struct blob *package, package_library_list *to);
/* A copy of one of them, or NULL. */
struct blob *package_extract(struct blobs *blobs, const struct blob *package, const char *entry);
#endif
