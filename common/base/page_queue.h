/*
 * Queues of records that are filled once, and may be read several times. Their pages move to a
 * temporary file when memory is full.
 */
#ifndef BASE_PAGE_QUEUE_H
#define BASE_PAGE_QUEUE_H
#include "base/buf.h"
#include "base/spill.h"

/* Holds the full pages of all queues. All zeros is empty. After a failure nothing more is kept. */
struct page_store {
	struct arena memory; /* the first few megabytes */
	struct spill spill;  /* the rest */
	bool failed;
	struct error failure;
};

struct queue_page {
	const char *bytes; /* NULL if they are in the spill, at `offset` */
	uint64_t offset;
	size_t len;
};

struct page_queue {
	struct page_store *store;
	VEC(struct queue_page) pages;
	struct buf tail; /* the page that is being filled; it has the newest record */

	size_t next_page; /* for the reader */
	const char *at, *end;
	struct buf loaded; /* the page of the spill at `loaded_from`, unless it is empty */
	uint64_t loaded_from;
};

void page_store_free(struct page_store *s);
void page_queue_init(struct page_queue *q, struct page_store *store);
void page_queue_free(struct page_queue *q);
/* Adds a record, whose size is a multiple of 8. Records are never split, and stay aligned. */
void page_queue_add(struct page_queue *q, const void *record, size_t len);
void page_queue_rewind(struct page_queue *q);
/* The next record, or NULL. To pass it, add its size to `at`; the next peek may overwrite it. */
const void *page_queue_peek(struct page_queue *q);
/* Any record of a queue whose records all have this size, or NULL. The next call may overwrite it.
 */
const void *page_queue_at(struct page_queue *q, uint64_t number, size_t size);
/* Frees what reading took. Only a rewind or page_queue_at may follow. */
void page_queue_rest(struct page_queue *q);
#endif
