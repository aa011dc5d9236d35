#include "analysis/calls/queue.h"

#include "base/file.h"

#include <unistd.h>

enum { PAGE_BYTES = 32 << 10, MEMORY_BYTES = 8 << 20 };

static int write_page(struct spool *s, const struct buf *page)
{
	if (!s->file_size && (s->fd = file_temporary(&s->failure)) < 0)
		return -1;
	uint64_t offset = s->file_size;

	s->file_size += page->len;
	return file_temporary_write(s->fd, page->at, page->len, offset, &s->failure);
}

static void close_page(struct spool *s, struct queue *q)
{
	struct queue_page page = { .offset = s->file_size, .len = q->tail.len };

	if (s->memory.total < MEMORY_BYTES)
		page.bytes = arena_copy(&s->memory, q->tail.at, q->tail.len);
	else if (!s->failed)
		s->failed = write_page(s, &q->tail);
	if (!s->failed)
		VEC_PUSH(&q->pages, page);
	q->tail.len = 0;
}

void queue_add(struct spool *s, struct queue *q, const void *record, size_t len)
{
	if (q->tail.len && q->tail.len + len > PAGE_BYTES)
		close_page(s, q);
	if (!s->failed)
		buf_add(&q->tail, record, len);
}

void queue_rewind(struct queue *q)
{
	q->next_page = 0;
	q->at = q->end = NULL;
}

static const char *load_page(struct spool *s, struct queue *q, const struct queue_page *page)
{
	char *room = buf_room(&q->loaded, page->len);

	if (file_read_at(s->fd, room, page->len, page->offset) == (ssize_t)page->len)
		return room;
	if (!s->failed)
		error_errno(&s->failure, "cannot read back a temporary file");
	s->failed = true;
	return NULL;
}

const void *queue_peek(struct spool *s, struct queue *q)
{
	if (q->at != q->end)
		return q->at;
	if (q->next_page > q->pages.len)
		return NULL;
	struct queue_page page = { .bytes = q->tail.at, .len = q->tail.len };

	if (q->next_page < q->pages.len)
		page = q->pages.at[q->next_page];
	q->next_page++;
	if (!page.len || (!page.bytes && !(page.bytes = load_page(s, q, &page))))
		return NULL;
	q->end = page.bytes + page.len;
	return q->at = page.bytes;
}

void queue_free(struct queue *q)
{
	VEC_FREE(&q->pages);
	buf_free(&q->tail);
	buf_free(&q->loaded);
}

void spool_free(struct spool *s)
{
	if (s->file_size)
		close(s->fd);
	arena_free(&s->memory);
	*s = (struct spool){ 0 };
}
