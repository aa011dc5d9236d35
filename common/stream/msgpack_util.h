/* Between msgpack-c's objects and our values. Private to common/stream. */
#ifndef STREAM_MSGPACK_UTIL_H
#define STREAM_MSGPACK_UTIL_H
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

/* Checks that all keys of a map are distinct strings; with `deep`, also those of maps within. */
int mpack_check_keys(const msgpack_object *o, bool deep, struct error *err);

/* A nested object is packed into the arena; other bytes are borrowed. */
struct value mpack_value(const msgpack_object *o, struct arena *arena);
#endif
