/*
 * Reads untrusted little-endian bytes. A read past the end gives zeros and sets `overrun`, which
 * stays set, so a parser may read a whole record and check once.
 */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H
#include "base/util.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t len)
{
	return (struct cursor){ bytes, len, false };
}

/* Steps over `n` bytes and returns them, or NULL if there are fewer. */
static inline const uint8_t *cursor_take(struct cursor *c, uint64_t n)
{
	const uint8_t *bytes = c->at;

	if (UNLIKELY(n > c->left)) {
		c->overrun = true;
		c->left = 0;
		return NULL;
	}
	if (n) {
		c->at += n;
		c->left -= n;
	}
	return bytes;
}

/* The next `n` bytes as a cursor of their own. */
static inline struct cursor cursor_slice(struct cursor *c, uint64_t n)
{
	const uint8_t *bytes = cursor_take(c, n);

	return (struct cursor){ bytes, bytes ? n : 0, c->overrun };
}

/* An integer of up to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
	const uint8_t *bytes = cursor_take(c, size);
	uint64_t v = 0;

	if (bytes)
		memcpy(&v, bytes, size);
	return v;
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	return cursor_uint(c, 8);
}

/* LEB128. Bits past the 64th are dropped. */
static inline uint64_t cursor_uleb(struct cursor *c)
{
	uint64_t value = 0;

	for (uint64_t shift = 0;; shift += 7) {
		uint8_t byte = cursor_u8(c);

		value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
		if (byte < 0x80)
			return value;
	}
}

/* A string and its NUL. Without the NUL it is an overrun, and gives "". */
static inline const char *cursor_string(struct cursor *c)
{
	size_t len = c->left ? strnlen((const char *)c->at, c->left) : 0;
	const uint8_t *bytes = cursor_take(c, len + 1);

	return bytes ? (const char *)bytes : "";
}
#endif
