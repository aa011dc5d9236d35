#include "base/page_queue.h"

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
	if (q->loaded.len && q->loaded_from == page->offset)
		return q->loaded.at;
	q->loaded.len = 0;
	if (spill_read(&q->store->spill, page->offset, buf_room(&q->loaded, page->len), page->len,
		       &q->store->failure)) {
		q->store->failed = true;
		return NULL;
	}
	q->loaded.len = page->len;
	q->loaded_from = page->offset;
	return q->loaded.at;
}

/* The tail comes after the full pages. The bytes are NULL if they cannot be read. */
static struct queue_page page_at(struct page_queue *q, size_t number)
{
	if (number >= q->pages.len)
		return (struct queue_page){ q->tail.at,
					    .len = number == q->pages.len ? q->tail.len : 0 };
	struct queue_page page = q->pages.at[number];

	if (!page.bytes)
		page.bytes = load_page(q, &page);
	return page;
}

const void *page_queue_peek(struct page_queue *q)
{
	if (q->at != q->end)
		return q->at;
	const struct queue_page page = page_at(q, q->next_page++);

	if (!page.len || !page.bytes)
		return NULL;
	q->end = page.bytes + page.len;
	return q->at = page.bytes;
}

const void *page_queue_at(struct page_queue *q, uint64_t number, size_t size)
{
	size_t in_page = PAGE_BYTES / size, skip = number % in_page * size;
	const struct queue_page page = page_at(q, number / in_page);

	return page.bytes && skip < page.len ? page.bytes + skip : NULL;
}

void page_queue_rest(struct page_queue *q)
{
	buf_free(&q->loaded);
}
