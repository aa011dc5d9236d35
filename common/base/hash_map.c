#include "base/hash_map.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *hash_map_alloc(size_t count, size_t size)
{
	size_t bytes = count * size;

	if (bytes < HUGE_PAGE || bytes % HUGE_PAGE)
		return xcalloc(count, size);
	void *memory = aligned_alloc(HUGE_PAGE, bytes);

	if (!memory)
		out_of_memory();
	madvise(memory, bytes, MADV_HUGEPAGE);
	return memset(memory, 0, bytes);
}
