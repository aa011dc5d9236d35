/* Queues of records, whose pages move to a temporary file when memory is full. */
#include "analysis/calls/internal.h"

enum { PAGE_BYTES = 32 << 10, MEMORY_BYTES = 8 << 20 };

void page_store_free(struct page_store *s)
{
	spill_close(&s->spill);
	arena_free(&s->memory);
	*s = (struct page_store){ 0 };
}

void page_queue_init(struct page_queue *q, struct page_store *store)
{
	*q = (struct page_queue){ .store = store };
}

void page_queue_free(struct page_queue *q)
{
	VEC_FREE(&q->pages);
	buf_free(&q->tail);
	buf_free(&q->loaded);
}

static void close_page(struct page_queue *q)
{
	struct page_store *s = q->store;
	struct queue_page page = { .offset = s->spill.size, .len = q->tail.len };

	if (s->memory.total < MEMORY_BYTES)
		page.bytes = arena_copy(&s->memory, q->tail.at, q->tail.len);
	else if (!s->failed)
		s->failed = spill_append(&s->spill, q->tail.at, q->tail.len, &s->failure);
	if (!s->failed)
		VEC_PUSH(&q->pages, page);
	q->tail.len = 0;
}

void page_queue_add(struct page_queue *q, const void *record, size_t len)
{
	if (q->tail.len && q->tail.len + len > PAGE_BYTES)
		close_page(q);
	if (!q->store->failed)
		buf_add(&q->tail, record, len);
}

void page_queue_rewind(struct page_queue *q)
{
	q->next_page = 0;
	q->at = q->end = NULL;
}

static const char *load_page(struct page_queue *q, const struct queue_page *page)
{
	char *room = buf_room(&q->loaded, page->len);

	if (!spill_read(&q->store->spill, page->offset, room, page->len, &q->store->failure))
		return room;
	q->store->failed = true;
	return NULL;
}

const void *page_queue_peek(struct page_queue *q)
{
	if (q->at != q->end)
		return q->at;
	if (q->next_page > q->pages.len)
		return NULL;
	struct queue_page page = { .bytes = q->tail.at, .len = q->tail.len };

	if (q->next_page < q->pages.len)
		page = q->pages.at[q->next_page];
	q->next_page++;
	if (!page.len || (!page.bytes && !(page.bytes = load_page(q, &page))))
		return NULL;
	q->end = page.bytes + page.len;
	return q->at = page.bytes;
}
