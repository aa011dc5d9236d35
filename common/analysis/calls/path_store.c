/* An array of paths in a temporary file, with the pages that are in use kept in memory. */
#include "analysis/calls/paths_internal.h"

enum { PAGE_PATHS = 128 };

struct path_page {
	uint32_t number;
	struct call_path paths[PAGE_PATHS];
};

static void swap_page(struct path_store *s, struct path_page *page, uint32_t number)
{
	struct page_store *status = s->failures;
	const size_t size = sizeof(page->paths);

	if (!status->failed)
		status->failed = spill_write(&s->spill, page->number * size, page->paths, size,
					     &status->failure);
	page->number = number;
	if (!status->failed && number * size < s->spill.size)
		status->failed =
			spill_read(&s->spill, number * size, page->paths, size, &status->failure);
}

struct call_path *path_store_at(struct path_store *s, uint32_t number)
{
	struct path_page **page = &s->pages[number / PAGE_PATHS % PATH_PAGES];

	if (!*page) {
		*page = xcalloc(1, sizeof(**page));
		(*page)->number = number / PAGE_PATHS;
	}
	if ((*page)->number != number / PAGE_PATHS)
		swap_page(s, *page, number / PAGE_PATHS);
	return &(*page)->paths[number % PAGE_PATHS];
}

struct call_path *path_store_add(struct path_store *s)
{
	if (s->count == PATH_NONE)
		out_of_memory();
	return path_store_at(s, s->count++);
}

void path_store_free(struct path_store *s)
{
	for (size_t i = 0; i < PATH_PAGES; i++)
		free(s->pages[i]);
	spill_close(&s->spill);
	*s = (struct path_store){ .failures = s->failures };
}
