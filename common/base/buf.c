#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_printf(struct buf *b, const char *format, ...)
{
	size_t room = 128;

	for (;;) {
		va_list args;

		va_start(args, format);
		int len = vsnprintf(buf_room(b, room), room, format, args);

		va_end(args);
		if (len < 0)
			out_of_memory();
		if ((size_t)len < room) {
			b->len += (size_t)len;
			return;
		}
		room = (size_t)len + 1;
	}
}

const char *buf_string(struct buf *b)
{
	*buf_room(b, 1) = 0;
	return b->at;
}

void buf_replace(struct buf *b, size_t from, size_t to, const char *text)
{
	size_t len = strlen(text), tail = b->len - to;

	buf_room(b, len);
	memmove(b->at + from + len, b->at + to, tail);
	memcpy(b->at + from, text, len);
	b->len = from + len + tail;
}

void buf_consume(struct buf *b, size_t n)
{
	b->len -= n;
	if (n && b->len)
		memmove(b->at, b->at + n, b->len);
}

void buf_free(struct buf *b)
{
	VEC_FREE(b);
}
