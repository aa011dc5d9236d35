#include "stream/msgpack_util.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "base/text.h"
#include "table/table.h"

enum { ZONE_BYTES = 16384, FEW_KEYS = 32 };

static int append(void *out, const char *bytes, size_t len)
{
	buf_add(out, bytes, len);
	return 0;
}

msgpack_packer mpack_packer(struct buf *out)
{
	return (msgpack_packer){ out, append };
}

static uint64_t big_endian(struct cursor *c, unsigned size)
{
	return __builtin_bswap64(cursor_uint(c, size)) >> (64 - 8 * size);
}

struct header {
	enum { HEADER_PLAIN, HEADER_STRING, HEADER_CONTAINER, HEADER_FORBIDDEN } kind;
	uint64_t size; /* bytes that follow, or for a container objects */
};

static struct header read_header(struct cursor *c)
{
	uint8_t b = cursor_u8(c);

	if (b < 0x80 || b >= 0xe0 || b == 0xc0 || b == 0xc2 || b == 0xc3)
		return (struct header){ HEADER_PLAIN, 0 };
	if (b < 0xa0)
		return (struct header){ HEADER_CONTAINER, (uint64_t)(b & 15) << (b < 0x90) };
	if (b < 0xc0)
		return (struct header){ HEADER_STRING, b & 31 };
	if (b >= 0xc4 && b <= 0xc6)
		return (struct header){ HEADER_PLAIN, big_endian(c, 1U << (b - 0xc4)) };
	if (b >= 0xca && b <= 0xd3)
		return (struct header){ HEADER_PLAIN, 1U << (b & 3) };
	if (b >= 0xd9 && b <= 0xdb)
		return (struct header){ HEADER_STRING, big_endian(c, 1U << (b - 0xd9)) };
	if (b >= 0xdc)
		return (struct header){ HEADER_CONTAINER, big_endian(c, 2U << (b & 1))
								  << (b >= 0xde) };
	return (struct header){ HEADER_FORBIDDEN, 0 };
}

int mpack_check(const uint8_t *bytes, size_t len, unsigned *depth, struct error *err)
{
	struct cursor c = cursor_over(bytes, len);
	uint64_t owed[STREAM_DEPTH_MAX + 1] = { 1 };
	unsigned level = 0;

	for (*depth = 0; owed[level];) {
		struct header h = read_header(&c);

		owed[level]--;
		if (h.kind == HEADER_FORBIDDEN)
			return error_set(err, "it holds a msgpack ext or reserved value");
		if (c.overrun || h.size > c.left)
			return error_set(err, "a value runs past the end of the record");
		if (h.kind == HEADER_STRING && !text_is_utf8(c.at, h.size))
			return error_set(err, "a string is not UTF-8 (such a name travels as bin)");
		if (h.kind != HEADER_CONTAINER)
			cursor_take(&c, h.size);
		else if (level == STREAM_DEPTH_MAX)
			return error_set(err, "it nests more than %d deep", STREAM_DEPTH_MAX);
		else
			owed[++level] = h.size;
		*depth = MAX(*depth, level);
		while (level && !owed[level])
			level--;
	}
	return c.left ? error_set(err, "the frame holds more than one value") : 0;
}

msgpack_object mpack_unpack(const void *bytes, size_t len, msgpack_zone *zone)
{
	msgpack_object o;

	if (!msgpack_zone_init(zone, ZONE_BYTES) ||
	    msgpack_unpack(bytes, len, NULL, zone, &o) != MSGPACK_UNPACK_SUCCESS)
		out_of_memory();
	return o;
}

static bool repeats_key(const msgpack_object_map *map, uint32_t i, struct keyset *seen)
{
	msgpack_object_str key = map->ptr[i].key.via.str;

	if (map->size > FEW_KEYS)
		return keyset_add(seen, key.ptr, key.size, NULL) != i;
	while (i--) {
		msgpack_object_str earlier = map->ptr[i].key.via.str;

		if (earlier.size == key.size && !memcmp(earlier.ptr, key.ptr, key.size))
			return true;
	}
	return false;
}

int mpack_check_keys(const msgpack_object *o, bool deep, struct error *err)
{
	struct keyset seen = { 0 };
	int status = 0;

	if (o->type == MSGPACK_OBJECT_ARRAY && deep)
		for (uint32_t i = 0; i < o->via.array.size && !status; i++)
			status = mpack_check_keys(&o->via.array.ptr[i], true, err);
	if (o->type != MSGPACK_OBJECT_MAP)
		return status;
	for (uint32_t i = 0; i < o->via.map.size && !status; i++) {
		const msgpack_object_kv *pair = &o->via.map.ptr[i];

		if (pair->key.type != MSGPACK_OBJECT_STR)
			status = error_set(err, "a key is not a string");
		else if (repeats_key(&o->via.map, i, &seen))
			status = error_set(err, "the key '%.*s' comes twice",
					   (int)MIN(pair->key.via.str.size, 100),
					   pair->key.via.str.ptr);
		else if (deep)
			status = mpack_check_keys(&pair->val, true, err);
	}
	keyset_free(&seen);
	return status;
}

static struct value nested_value(const msgpack_object *o, struct arena *arena)
{
	struct buf packed = { 0 };
	msgpack_packer packer = mpack_packer(&packed);

	msgpack_pack_object(&packer, *o);
	struct value v = { VALUE_NESTED, (uint32_t)packed.len,
			   .s = arena_copy(arena, packed.at, packed.len) };

	buf_free(&packed);
	return v;
}

struct value mpack_value(const msgpack_object *o, struct arena *arena)
{
	switch (o->type) {
	case MSGPACK_OBJECT_BOOLEAN:
		return value_bool(o->via.boolean);
	case MSGPACK_OBJECT_POSITIVE_INTEGER:
		return value_uint(o->via.u64);
	case MSGPACK_OBJECT_NEGATIVE_INTEGER:
		return value_int(o->via.i64);
	case MSGPACK_OBJECT_FLOAT32:
	case MSGPACK_OBJECT_FLOAT64:
		return value_float(o->via.f64);
	case MSGPACK_OBJECT_STR:
		return (struct value){ VALUE_STR, o->via.str.size, .s = o->via.str.ptr };
	case MSGPACK_OBJECT_BIN:
		return value_bin(o->via.bin.ptr, o->via.bin.size);
	case MSGPACK_OBJECT_ARRAY:
	case MSGPACK_OBJECT_MAP:
		return nested_value(o, arena);
	default:
		return value_absent();
	}
}
