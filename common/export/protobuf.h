/*
 * Writes fields in the wire format of Protocol Buffers. A nested message is built in a buffer of
 * its own, and then added as bytes.
 */
#ifndef EXPORT_PROTOBUF_H
#define EXPORT_PROTOBUF_H
#include "base/buf.h"

enum { PROTOBUF_VARINT = 0, PROTOBUF_BYTES = 2, PROTOBUF_VARINT_MAX = 10 };

/* A number without a tag, as in a packed list. */
static inline void protobuf_add_varint(struct buf *out, uint64_t n)
{
	char *to = buf_room(out, PROTOBUF_VARINT_MAX);

	for (; n >= 0x80; n >>= 7)
		*to++ = (char)(n | 0x80);
	*to++ = (char)n;
	out->len = (size_t)(to - out->at);
}

/* A field that is left out reads as 0, so 0 takes no room. */
static inline void protobuf_add_uint(struct buf *out, unsigned field, uint64_t n)
{
	if (n) {
		protobuf_add_varint(out, field << 3 | PROTOBUF_VARINT);
		protobuf_add_varint(out, n);
	}
}

/* Adds a string, a message or a packed list, and empties `bytes` for the next one. */
static inline void protobuf_move_bytes(struct buf *out, unsigned field, struct buf *bytes)
{
	protobuf_add_varint(out, field << 3 | PROTOBUF_BYTES);
	protobuf_add_varint(out, bytes->len);
	buf_add(out, bytes->at, bytes->len);
	bytes->len = 0;
}
#endif
