#include "analysis/diverge/internal.h"

enum { PAGE_STRETCHES = 1024 };

void route_add(struct route *r, struct stretch s)
{
	struct route_store *store = r->store;

	if (r->tail.len == PAGE_STRETCHES) {
		VEC_PUSH(&r->pages, store->spill.size);
		store->failed =
			store->failed || spill_append(&store->spill, r->tail.at,
						      PAGE_STRETCHES * sizeof(s), &store->failure);
		r->tail.len = 0;
	}
	VEC_PUSH(&r->tail, s);
	r->len++;
}

struct stretch route_at(struct route *r, uint64_t number)
{
	struct route_store *store = r->store;
	uint64_t page = number / PAGE_STRETCHES;

	if (number >= r->len || store->failed)
		return (struct stretch){ .name = STRETCH_GAP };
	if (page == r->pages.len)
		return r->tail.at[number % PAGE_STRETCHES];
	if (!r->loaded.len || page != r->loaded_page) {
		VEC_RESERVE(&r->loaded, PAGE_STRETCHES);
		r->loaded.len = PAGE_STRETCHES;
		r->loaded_page = page;
		store->failed =
			spill_read(&store->spill, r->pages.at[page], r->loaded.at,
				   PAGE_STRETCHES * sizeof(struct stretch), &store->failure);
	}
	return store->failed ? (struct stretch){ .name = STRETCH_GAP }
			     : r->loaded.at[number % PAGE_STRETCHES];
}

void route_rest(struct route *r)
{
	VEC_FREE(&r->loaded);
}

void route_free(struct route *r)
{
	VEC_FREE(&r->pages);
	VEC_FREE(&r->tail);
	VEC_FREE(&r->loaded);
}
