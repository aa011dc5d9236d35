#include "base/mem.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	ARENA_FIRST_BLOCK = 4096,
	ARENA_STEP_LIMIT = 4 << 20,
	ARENA_ALIGN = 16,
	CACHE_LINE = 64,
	HUGE_FROM_BYTES = 4 << 20,
	HUGE_HEAP_BYTES = 30 << 20,
	MMAP_FROM_BYTES = 1 << 20,
	USUAL_HEAP_PAD = 128 << 10,
};

struct arena_block {
	struct arena_block *older;
	size_t size;
	_Alignas(ARENA_ALIGN) char bytes[];
};

void out_of_memory(void)
{
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	_exit(1);
}

void stop_if_exhausted(const char *path)
{
	char name[256];
	size_t len = 0;

	if (errno == ENOMEM)
		out_of_memory();
	if (errno != EMFILE && errno != ENFILE)
		return;
	/* The path may come from a capture. */
	for (; *path && len < sizeof(name); path++)
		name[len++] = *path >= ' ' && *path <= '~' ? *path : (char)'?';
	fprintf(stderr, "%s: cannot open %.*s: %s (see ulimit -n)\n", program_invocation_short_name,
		(int)len, name, strerror(errno));
	_exit(1);
}

static void *checked(void *p)
{
	if (!p)
		out_of_memory();
	return p;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size));
}

char *xmemdup(const void *bytes, size_t len)
{
	char *copy = xmalloc(len + 1);

	if (len)
		memcpy(copy, bytes, len);
	copy[len] = 0;
	return copy;
}

char *xstrdup(const char *s)
{
	return xmemdup(s, strlen(s));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	return text;
}

void prefetch_all(const void *bytes, size_t len)
{
	for (size_t at = 0; at < len; at += CACHE_LINE)
		__builtin_prefetch((const char *)bytes + at, 0, 2);
}

void prefer_huge_pages(void *memory, size_t len)
{
	size_t skip = (uintptr_t)memory % (size_t)getpagesize();

	/* The advice covers whole pages, so that realloc can still move the mapping in one piece.
	 */
	if (len >= HUGE_FROM_BYTES)
		madvise((char *)memory - skip, skip + len, MADV_HUGEPAGE);
}

void prepare_heap(void)
{
	char *old_end = sbrk(0);

	/* Large arrays that grow by turns would leave half of the heap in holes. */
	mallopt(M_MMAP_THRESHOLD, MMAP_FROM_BYTES);
	/* Workers seldom allocate, so they can share one heap. */
	mallopt(M_ARENA_MAX, 1);

	/* A block that does not fit makes the heap grow by the pad, which it then keeps. */
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_BYTES);
	mallopt(M_TOP_PAD, HUGE_HEAP_BYTES);
	void *volatile block = malloc(MMAP_FROM_BYTES / 2);

	free(block);
	mallopt(M_TOP_PAD, USUAL_HEAP_PAD);
	prefer_huge_pages(old_end, (size_t)((char *)sbrk(0) - old_end));
}

void *vec_grow(void *items, size_t *cap, size_t need, size_t size)
{
	*cap = MAX(need, *cap + *cap / 2 + 8);
	return xreallocarray(items, *cap, size);
}

static void add_block(struct arena *a, size_t size)
{
	struct arena_block *block = xmalloc(sizeof(*block) + size);

	block->older = a->blocks;
	block->size = size;
	a->blocks = block;
	a->used = 0;
}

void *arena_alloc(struct arena *a, size_t size)
{
	size = (size + ARENA_ALIGN - 1) & ~(size_t)(ARENA_ALIGN - 1);
	if (!a->blocks || size > a->blocks->size - a->used) {
		size_t step = MIN(a->total + ARENA_FIRST_BLOCK, (size_t)ARENA_STEP_LIMIT);

		add_block(a, MAX(size, step));
	}
	a->used += size;
	a->total += size;
	return a->blocks->bytes + a->used - size;
}

void *arena_zero(struct arena *a, size_t size)
{
	return memset(arena_alloc(a, size), 0, size);
}

char *arena_copy(struct arena *a, const void *bytes, size_t len)
{
	char *copy = arena_alloc(a, len + 1);

	if (len)
		memcpy(copy, bytes, len);
	copy[len] = 0;
	return copy;
}

void arena_reset(struct arena *a)
{
	/* One block that holds it all spares the next round its page faults. */
	if (a->blocks && a->blocks->older) {
		size_t size = a->total + a->total / 4;

		arena_free(a);
		add_block(a, size);
	}
	a->used = a->total = 0;
}

void arena_free(struct arena *a)
{
	while (a->blocks) {
		struct arena_block *older = a->blocks->older;

		free(a->blocks);
		a->blocks = older;
	}
	a->used = a->total = 0;
}
