#include "table/value.h"

#include "base/hash.h"
#include "base/text.h"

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

const struct value *value_copy_all(const struct value *values, size_t count, struct arena *list,
				   struct arena *bytes)
{
	struct value *copy = ARENA_ARRAY(list, struct value, count);

	for (size_t i = 0; i < count; i++)
		copy[i] = i && value_same(values[i], values[i - 1]) ? copy[i - 1]
								    : value_copy(values[i], bytes);
	return copy;
}

const char *value_to_string(struct value v, struct arena *arena)
{
	return value_is_text(v) ? value_copy(v, arena).s : NULL;
}
