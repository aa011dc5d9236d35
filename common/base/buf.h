/* A growing run of bytes. All zeros is empty. */
#ifndef BASE_BUF_H
#define BASE_BUF_H
#include "base/mem.h"

struct buf {
	char *at;
	size_t len, cap;
};

/* Returns room for `n` more bytes. The caller adds what it used to `len`. */
static inline char *buf_room(struct buf *b, size_t n)
{
	if (UNLIKELY(!b->at || n > b->cap - b->len))
		b->at = vec_grow(b->at, &b->cap, b->len + n, 1);
	return b->at + b->len;
}

static inline void buf_add(struct buf *b, const void *bytes, size_t n)
{
	if (n) {
		memcpy(buf_room(b, n), bytes, n);
		b->len += n;
	}
}

static inline void buf_putc(struct buf *b, char c)
{
	*buf_room(b, 1) = c;
	b->len++;
}

static inline void buf_puts(struct buf *b, const char *s)
{
	buf_add(b, s, strlen(s));
}

void buf_printf(struct buf *b, const char *format, ...) PRINTF_LIKE(2);
/* The bytes as a C string, valid until the next change. */
const char *buf_string(struct buf *b);
/* Puts `text` in place of the bytes from `from` up to `to`. */
void buf_replace(struct buf *b, size_t from, size_t to, const char *text);
/* Removes the first `n` bytes. */
void buf_consume(struct buf *b, size_t n);
void buf_free(struct buf *b);
#endif
