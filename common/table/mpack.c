#include "table/mpack.h"

#include "base/cursor.h"
#include "base/text.h"
#include "table/table.h"

enum { ZONE_BYTES = 16384, NESTED_BYTES = 256, FIXSTR = 0xa0, FIXSTR_LIMIT = 32 };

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
	uint64_t size; /* of the bytes that follow; for a container, how many objects it holds */
};

/* The ranges of first bytes are those of the table "Formats" in the msgpack specification. */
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

/* Passes up to `most` short strings of ASCII, which dictionaries are full of. Returns how many. */
static uint64_t skip_short_strings(struct cursor *c, uint64_t most)
{
	enum { ROOM = FIXSTR_LIMIT };
	static const uint8_t masks[2 * ROOM] = { [0 ... ROOM - 1] = 0x80 };
	uint64_t count = 0;

	for (; count < most && c->left > ROOM && (*c->at & -ROOM) == FIXSTR; count++) {
		size_t len = *c->at % ROOM;
		uint64_t high = 0;

		for (size_t i = 0; i < ROOM; i += 8)
			high |= load64(c->at + 1 + i) & load64(masks + ROOM - len + i);
		if (high)
			break;
		cursor_take(c, 1 + len);
	}
	return count;
}

int mpack_check(const uint8_t *bytes, size_t len, unsigned *depth, struct error *err)
{
	struct cursor c = cursor_over(bytes, len);
	uint64_t left[STREAM_DEPTH_MAX + 1] = { 1 }; /* objects still to come at each level */
	unsigned level = 0;

	for (*depth = 0; left[level];) {
		left[level] -= skip_short_strings(&c, left[level] - 1);
		struct header h = read_header(&c);

		left[level]--;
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
			left[++level] = h.size;
		*depth = MAX(*depth, level);
		while (level && !left[level])
			level--;
	}
	return c.left ? error_set(err, "the frame holds more than one value") : 0;
}

static inline bool unpack_short_string(struct cursor *c, msgpack_object *o)
{
	if ((*c->at & -FIXSTR_LIMIT) != FIXSTR)
		return false;
	*o = (msgpack_object){ MSGPACK_OBJECT_STR,
			       .via.str = { *c->at % FIXSTR_LIMIT, (const char *)c->at + 1 } };
	cursor_take(c, 1 + o->via.str.size);
	return true;
}

static void unpack(struct cursor *c, msgpack_object *o, msgpack_zone *zone);

/* The library is slow for long arrays of short strings, so it gets only the other values. */
static void unpack_container(struct cursor *c, msgpack_object *o, msgpack_zone *zone)
{
	bool is_map = *c->at < 0x90 || *c->at >= 0xde;
	size_t count = read_header(c).size;
	void *items = msgpack_zone_malloc(zone, count * sizeof(*o));

	if (!items)
		out_of_memory();
	if (is_map) {
		*o = (msgpack_object){ MSGPACK_OBJECT_MAP,
				       .via.map = { (uint32_t)(count / 2), items } };
		for (size_t i = 0; i < count / 2; i++) {
			unpack(c, &o->via.map.ptr[i].key, zone);
			unpack(c, &o->via.map.ptr[i].val, zone);
		}
		return;
	}
	*o = (msgpack_object){ MSGPACK_OBJECT_ARRAY, .via.array = { (uint32_t)count, items } };
	for (msgpack_object *item = items; count--; item++)
		if (!unpack_short_string(c, item))
			unpack(c, item, zone);
}

static void unpack(struct cursor *c, msgpack_object *o, msgpack_zone *zone)
{
	struct cursor after = *c;
	struct header h = read_header(&after);
	size_t used = 0;

	if (h.kind == HEADER_CONTAINER) {
		unpack_container(c, o, zone);
		return;
	}
	if (h.kind == HEADER_STRING) {
		*o = (msgpack_object){ MSGPACK_OBJECT_STR,
				       .via.str = { (uint32_t)h.size, (const char *)after.at } };
		used = (size_t)(after.at - c->at) + h.size;
	} else if (msgpack_unpack((const char *)c->at, c->left, &used, zone, o) <
		   MSGPACK_UNPACK_EXTRA_BYTES) {
		out_of_memory();
	}
	cursor_take(c, used);
}

msgpack_object mpack_unpack(const void *bytes, size_t len, msgpack_zone *zone)
{
	struct cursor c = cursor_over(bytes, len);
	msgpack_object o;

	if (!msgpack_zone_init(zone, ZONE_BYTES))
		out_of_memory();
	unpack(&c, &o, zone);
	return o;
}

/* Moves a packed array or map into the arena. */
static struct value nested_value(struct buf *packed, struct arena *arena)
{
	struct value v = { VALUE_NESTED, (uint32_t)packed->len,
			   .s = arena_copy(arena, packed->at, packed->len) };

	buf_free(packed);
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
	case MSGPACK_OBJECT_MAP: {
		struct buf packed = { 0 };
		msgpack_packer packer = mpack_packer(&packed);

		buf_room(&packed, NESTED_BYTES);
		msgpack_pack_object(&packer, *o);
		return nested_value(&packed, arena);
	}
	default:
		return value_absent();
	}
}

void value_pack(struct buf *out, struct value v)
{
	msgpack_packer packer = mpack_packer(out);

	switch (v.kind) {
	case VALUE_ABSENT:
		msgpack_pack_nil(&packer);
		return;
	case VALUE_BOOL:
		(v.u ? msgpack_pack_true : msgpack_pack_false)(&packer);
		return;
	case VALUE_UINT:
		msgpack_pack_uint64(&packer, v.u);
		return;
	case VALUE_INT:
		msgpack_pack_int64(&packer, v.i);
		return;
	case VALUE_FLOAT:
		msgpack_pack_double(&packer, v.f);
		return;
	case VALUE_STR:
		if (v.len < FIXSTR_LIMIT)
			buf_putc(out, (char)(FIXSTR | v.len));
		else
			msgpack_pack_str(&packer, v.len);
		break;
	case VALUE_BIN:
		msgpack_pack_bin(&packer, v.len);
		break;
	case VALUE_NESTED:
		break;
	}
	buf_add(out, v.s, v.len);
}

static struct value nest(bool is_map, const struct value *items, size_t count, struct arena *arena)
{
	struct buf packed = { 0 };
	msgpack_packer packer = mpack_packer(&packed);

	(is_map ? msgpack_pack_map : msgpack_pack_array)(&packer, count);
	for (size_t i = 0; i < count << is_map; i++)
		value_pack(&packed, items[i]);
	return nested_value(&packed, arena);
}

struct value value_array(const struct value *items, size_t count, struct arena *arena)
{
	return nest(false, items, count, arena);
}

struct value value_map(const struct value *items, size_t count, struct arena *arena)
{
	return nest(true, items, count, arena);
}

struct value_items value_unnest(struct value v, struct arena *arena)
{
	msgpack_zone zone;

	if (v.kind != VALUE_NESTED)
		return (struct value_items){ 0 };
	msgpack_object o = mpack_unpack(v.s, v.len, &zone);
	bool is_map = o.type == MSGPACK_OBJECT_MAP;
	size_t count = is_map ? 2 * (size_t)o.via.map.size : o.via.array.size;
	struct value *items = ARENA_ARRAY(arena, struct value, count);

	for (size_t i = 0; i < count; i++)
		items[i] = mpack_value(!is_map ? &o.via.array.ptr[i]
				       : i % 2 ? &o.via.map.ptr[i / 2].val
					       : &o.via.map.ptr[i / 2].key,
				       arena);
	msgpack_zone_destroy(&zone);
	return (struct value_items){ is_map, count, items };
}
