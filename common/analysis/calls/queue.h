/* Queues of bytes that are filled once and may be read often. They move to a file as they grow. */
#ifndef ANALYSIS_CALLS_QUEUE_H
#define ANALYSIS_CALLS_QUEUE_H
#include "base/buf.h"
#include "base/error.h"

/* What all queues share. All zeros is empty. After a failure nothing more is kept. */
struct spool {
	struct arena memory;
	int fd;
	uint64_t file_size; /* 0 until there is a file */
	bool failed;
	struct error failure;
};

struct queue_page {
	const char *bytes; /* NULL if they are in the file */
	uint64_t offset;
	size_t len;
};

/* All zeros is empty. */
struct queue {
	VEC(struct queue_page) pages;
	struct buf tail;

	size_t next_page; /* of the reader */
	const char *at, *end;
	struct buf loaded;
};

/* Adds a record, whose size is a multiple of 8. Records are never split, and stay aligned. */
void queue_add(struct spool *s, struct queue *q, const void *record, size_t len);
void queue_rewind(struct queue *q);
/* The next record, or NULL. It stays valid until a peek that follows a skip. */
const void *queue_peek(struct spool *s, struct queue *q);
void queue_free(struct queue *q);

static inline void queue_skip(struct queue *q, size_t len)
{
	q->at += len;
}

void spool_free(struct spool *s);
#endif
