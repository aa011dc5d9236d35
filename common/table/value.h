/* One value of a field. It does not own its bytes. */
#ifndef TABLE_VALUE_H
#define TABLE_VALUE_H
#include "base/buf.h"

enum value_kind {
	VALUE_ABSENT,
	VALUE_BOOL, /* in `u` */
	VALUE_UINT,
	VALUE_INT, /* always negative */
	VALUE_FLOAT,
	VALUE_STR, /* valid UTF-8; no NUL follows it */
	VALUE_BIN,
	VALUE_NESTED, /* an array or a map, as its msgpack bytes */
};

struct value {
	enum value_kind kind;
	uint32_t len; /* of `s` */
	union {
		uint64_t u;
		int64_t i;
		double f;
		const char *s;
	};
};

static inline struct value value_absent(void)
{
	return (struct value){ .kind = VALUE_ABSENT };
}

static inline struct value value_bool(bool b)
{
	return (struct value){ .kind = VALUE_BOOL, .u = b };
}

static inline struct value value_uint(uint64_t u)
{
	return (struct value){ .kind = VALUE_UINT, .u = u };
}

static inline struct value value_int(int64_t i)
{
	return (struct value){ .kind = i < 0 ? VALUE_INT : VALUE_UINT, .i = i };
}

static inline struct value value_float(double f)
{
	return (struct value){ .kind = VALUE_FLOAT, .f = f };
}

static inline struct value value_bin(const void *bytes, size_t len)
{
	return (struct value){ .kind = VALUE_BIN, .len = (uint32_t)len, .s = bytes };
}

/* Absent for UNKNOWN. */
static inline struct value value_known(uint64_t u)
{
	return u == UNKNOWN ? value_absent() : value_uint(u);
}

/* A CPU, thread or trace ID: absent if negative. */
static inline struct value value_id(int64_t id)
{
	return id < 0 ? value_absent() : value_int(id);
}

/* A string if the bytes are UTF-8, else a bin. */
struct value value_text(const void *bytes, size_t len);
/* The same for a C string; absent for NULL. */
struct value value_string(const char *s);

static inline bool value_has_bytes(struct value v)
{
	return v.kind >= VALUE_STR;
}

static inline bool value_is_text(struct value v)
{
	return v.kind == VALUE_STR || v.kind == VALUE_BIN;
}

static inline uint64_t value_uint_or(struct value v, uint64_t otherwise)
{
	return v.kind == VALUE_UINT ? v.u : otherwise;
}

/* The reverse of value_id. */
static inline int32_t value_to_id(struct value v)
{
	return v.kind == VALUE_UINT && v.u <= INT32_MAX ? (int32_t)v.u : -1;
}

/* True for true and for a positive integer. */
static inline bool value_is_set(struct value v)
{
	return (v.kind == VALUE_BOOL || v.kind == VALUE_UINT) && v.u;
}

/* The same kind and the same bits. */
static inline bool value_same(struct value a, struct value b)
{
	if (a.kind != b.kind)
		return false;
	if (value_has_bytes(a))
		return a.len == b.len && (a.s == b.s || !a.len || !memcmp(a.s, b.s, a.len));
	return a.kind == VALUE_ABSENT || a.u == b.u;
}

/* Whether the value is this text. */
bool value_is(struct value v, const char *text);
/* Equal for values that are the same. */
uint64_t value_hash(struct value v);
/* The value with its bytes copied into the arena, and a NUL after them. */
struct value value_copy(struct value v, struct arena *arena);
/* Copies a list into `list` and its bytes into `bytes`. Equal neighbours share theirs. */
const struct value *value_copy_all(const struct value *values, size_t count, struct arena *list,
				   struct arena *bytes);
/* A string or bin as a C string in the arena; NULL for other kinds. */
const char *value_to_string(struct value v, struct arena *arena);

/* These are in mpack.c. */

/* Appends the value as msgpack. */
void value_pack(struct buf *out, struct value v);
/* An array of the values, in the arena. */
struct value value_array(const struct value *items, size_t count, struct arena *arena);
/* A map of `count` keys and values, which alternate in `items`. The keys are strings. */
struct value value_map(const struct value *items, size_t count, struct arena *arena);

/* What a nested value holds. In a map, keys and values alternate, and `count` counts both. */
struct value_items {
	bool is_map;
	size_t count;
	const struct value *at;
};

/* No items for a value that is not nested. */
struct value_items value_unnest(struct value v, struct arena *arena);
#endif
