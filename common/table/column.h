/*
 * A sequence of values, packed as the stream packs them: a code for each, which means absent, a
 * value of the dictionary, or base + code. See armtrace-stream(5).
 */
#ifndef TABLE_COLUMN_H
#define TABLE_COLUMN_H
#include "table/value.h"

struct column {
	uint32_t count;
	unsigned width;	     /* of a code; 0 means no codes: `dict` holds the values in order */
	const uint8_t *data; /* the codes, not aligned */
	bool has_nil;
	uint64_t nil, base;
	const struct value *dict; /* NULL: a code means base + code */
	uint32_t dict_len;
};

static inline uint64_t column_code(const struct column *c, size_t slot)
{
	switch (c->width) {
	case 0:
		return slot;
	case 1:
		return c->data[slot];
	case 2:
		return load16(c->data + 2 * slot);
	case 4:
		return load32(c->data + 4 * slot);
	default:
		return load64(c->data + 8 * slot);
	}
}

static inline struct value column_get(const struct column *c, size_t slot)
{
	uint64_t code = column_code(c, slot);

	if (c->has_nil && code == c->nil)
		return value_absent();
	return c->dict ? c->dict[code] : value_uint(c->base + code);
}

/*
 * The packers choose the narrowest form, in the arena. They copy codes and dictionaries, but not
 * the bytes of strings.
 */
struct column column_of_values(struct arena *a, const struct value *values, uint32_t count);
/* `present` has a flag for each value, or is NULL if all are. */
struct column column_of_uints(struct arena *a, const uint64_t *values, const uint8_t *present,
			      uint32_t count);
/* Numbers that are all below `limit`, as codes of one or two bytes. */
struct column column_of_indices(struct arena *a, const uint16_t *indices, uint32_t count,
				uint32_t limit);
/* Value i is dict[codes[i]], which may be absent. */
struct column column_of_codes(struct arena *a, const uint16_t *codes, uint32_t count,
			      const struct value *dict, uint32_t dict_len);
/* Scratch that a caller of column_of_numbers keeps, and frees as a VEC. All zeros is empty. */
struct column_codes {
	uint32_t *at;
	size_t len, cap;
};

/* Value i is values[numbers[i]]. Only those that are used take time, however many there are. */
struct column column_of_numbers(struct arena *a, const uint32_t *numbers, uint32_t count,
				const struct value *values, size_t value_count,
				struct column_codes *scratch);
/* The values at these slots of `from`, with no more of its dictionary than they use. */
struct column column_pick(struct arena *a, const struct column *from, const uint32_t *slots,
			  uint32_t count);

/* False for a value that nests so deeply that only a plain record can hold it. */
bool column_can_hold(struct value v);
/* Whether the column has such a value, as that of a field in PLACE_RECORD may. */
bool column_is_too_deep(const struct column *c);
/* Whether the column has values, and its packing shows that they are all the same. */
bool column_is_constant(const struct column *c);
#endif
