/*
 * Values to and from msgpack-c. It lies below common/stream, its other user, because an array or a
 * map is held in memory as its msgpack bytes.
 */
#ifndef TABLE_MPACK_H
#define TABLE_MPACK_H
#include "base/error.h"
#include "table/value.h"

#include <msgpack.h>

/* A packer that appends to `out`. */
msgpack_packer mpack_packer(struct buf *out);

/*
 * Checks that the bytes are exactly one msgpack object within the stream's rules, and gives its
 * depth. msgpack-c trusts declared lengths, so this must come before it sees them.
 */
int mpack_check(const uint8_t *bytes, size_t len, unsigned *depth, struct error *err);

/* Unpacks checked bytes. The objects borrow them, and last until `zone` is destroyed. */
msgpack_object mpack_unpack(const void *bytes, size_t len, msgpack_zone *zone);

/* A nested object is packed into the arena; other bytes are borrowed. */
struct value mpack_value(const msgpack_object *o, struct arena *arena);
#endif
