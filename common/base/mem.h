/* Allocation that cannot fail, growing arrays, and arenas. */
#ifndef BASE_MEM_H
#define BASE_MEM_H
#include "base/util.h"

#include <stdlib.h>

#define NEVER_NULL __attribute__((returns_nonnull))

/* Ends the tool with a message. Its reader then sees a stream that was cut short. */
__attribute__((noreturn)) void out_of_memory(void);
/*
 * Call it when `path` could not be opened. If errno tells of a lack of descriptors or memory, it
 * ends the tool likewise, so that no search takes the file for missing.
 */
void stop_if_exhausted(const char *path);

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *s) NEVER_NULL;
/* Copies exactly `len` bytes and adds a NUL. */
char *xmemdup(const void *bytes, size_t len) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

/* Starts to load the bytes into the CPU's second cache. */
void prefetch_all(const void *bytes, size_t len);

/* Asks for huge pages, for a large allocation that is used at random. */
void prefer_huge_pages(void *memory, size_t len);
/*
 * Grows the heap, and asks for huge pages there. With small pages, a pipeline that runs for less
 * than a second spends a tenth of it in page faults. Call it once, before any thread starts.
 */
void prepare_heap(void);

/* A growing array. All zeros is empty; growth moves the items. */
#define VEC(type) \
	struct { \
		type *at; \
		size_t len, cap; \
	}
#define VEC_RESERVE(vec, n) \
	((size_t)(n) > (vec)->cap \
		 ? (void)((vec)->at = vec_grow((vec)->at, &(vec)->cap, (n), sizeof(*(vec)->at))) \
		 : (void)0)
#define VEC_PUSH(vec, ...) \
	do { \
		VEC_RESERVE(vec, (vec)->len + 1); \
		(vec)->at[(vec)->len] = (__VA_ARGS__); \
		(vec)->len++; \
	} while (0)
#define VEC_EACH(item, vec) \
	for (__auto_type item = (vec)->at; item && item < (vec)->at + (vec)->len; item++)
#define VEC_SORT(vec, compare) \
	((vec)->len ? qsort((vec)->at, (vec)->len, sizeof(*(vec)->at), compare) : (void)0)
#define VEC_FREE(vec) (free((vec)->at), (vec)->at = NULL, (vec)->len = (vec)->cap = 0)

/* Strings that it does not own, such as the values of a repeated option. It is a VEC. */
struct string_list {
	const char **at;
	size_t len, cap;
};

void *vec_grow(void *items, size_t *cap, size_t need, size_t size) NEVER_NULL;

/* Many allocations that end together. All zeros is empty. */
struct arena {
	struct arena_block *blocks;
	size_t used;  /* of the newest block */
	size_t total; /* handed out since the last reset */
};

/* Not zeroed; aligned for any type. */
void *arena_alloc(struct arena *a, size_t size) NEVER_NULL;
void *arena_zero(struct arena *a, size_t size) NEVER_NULL;
/* Copies exactly `len` bytes and adds a NUL. */
char *arena_copy(struct arena *a, const void *bytes, size_t len) NEVER_NULL;
/* Ends all allocations, but keeps the memory for the next ones. */
void arena_reset(struct arena *a);
void arena_free(struct arena *a);
#define ARENA_ARRAY(a, type, count) ((type *)arena_alloc(a, (size_t)(count) * sizeof(type)))
#endif
