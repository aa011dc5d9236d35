#include "table/value.h"

#include "base/hash.h"
#include "base/text.h"
#include "stream/msgpack_util.h"

struct value value_text(const void *bytes, size_t len)
{
	struct value v = value_bin(bytes, len);

	if (text_is_utf8(bytes, len))
		v.kind = VALUE_STR;
	return v;
}

struct value value_string(const char *s)
{
	return s ? value_text(s, strlen(s)) : value_absent();
}

bool value_is(struct value v, const char *text)
{
	return value_is_text(v) && v.len == strlen(text) && (!v.len || !memcmp(v.s, text, v.len));
}

uint64_t value_hash(struct value v)
{
	if (value_has_bytes(v))
		return hash_bytes(v.s, v.len);
	return v.kind == VALUE_ABSENT ? 0 : hash_u64(v.u + v.kind);
}

struct value value_copy(struct value v, struct arena *arena)
{
	if (value_has_bytes(v))
		v.s = arena_copy(arena, v.s, v.len);
	return v;
}

const char *value_to_string(struct value v, struct arena *arena)
{
	return value_is_text(v) ? value_copy(v, arena).s : NULL;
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
	struct value v = value_copy(
		(struct value){ VALUE_NESTED, (uint32_t)packed.len, .s = packed.at }, arena);

	buf_free(&packed);
	return v;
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

	for (size_t i = 0; i < count; i++) {
		if (!is_map)
			items[i] = mpack_value(&o.via.array.ptr[i], arena);
		else if (i % 2)
			items[i] = mpack_value(&o.via.map.ptr[i / 2].val, arena);
		else
			items[i] = mpack_value(&o.via.map.ptr[i / 2].key, arena);
	}
	msgpack_zone_destroy(&zone);
	return (struct value_items){ is_map, count, items };
}
