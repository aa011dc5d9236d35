#include "table/column.h"

#include "table/mpack.h"
#include "table/table.h"

#include <assert.h>

static struct value *copy_values(struct arena *a, const struct value *values, uint32_t count)
{
	struct value *copy = ARENA_ARRAY(a, struct value, count);

	if (count)
		memcpy(copy, values, count * sizeof(*copy));
	return copy;
}

static struct column plain_column(struct arena *a, const struct value *values, uint32_t count)
{
	return (struct column){ .count = count,
				.dict = copy_values(a, values, count),
				.dict_len = count };
}

static struct column constant_column(struct arena *a, struct value v, uint32_t count)
{
	static uint8_t zeros[TABLE_ROWS_MAX];

	return (struct column){ .count = count,
				.width = 1,
				.data = zeros,
				.dict = copy_values(a, &v, 1),
				.dict_len = 1 };
}

bool column_can_hold(struct value v)
{
	enum { DICT_DEPTH = 4 }; /* the record, $cols, the column and its dict */
	struct error ignored;
	unsigned depth;

	return v.kind != VALUE_NESTED ||
	       (!mpack_check((const uint8_t *)v.s, v.len, &depth, &ignored) &&
		depth <= STREAM_DEPTH_MAX - DICT_DEPTH);
}

bool column_is_too_deep(const struct column *c)
{
	for (uint32_t i = 0; !c->width && i < c->count; i++)
		if (!column_can_hold(c->dict[i]))
			return true;
	return false;
}

bool column_is_constant(const struct column *c)
{
	return c->count == 1 || (c->count && c->dict && c->dict_len == 1 && !c->has_nil);
}

/* A macro, so that each width gets a loop that the compiler can vectorise. */
#define STORE_CODES(type) \
	do { \
		type *restrict codes = data; \
		if (c.has_nil) \
			for (size_t i = 0; i < count; i++) \
				codes[i] = (type)((values[i] - least) | \
						  (present[i] ? 0 : UINT64_MAX)); \
		else \
			for (size_t i = 0; i < count; i++) \
				codes[i] = (type)(values[i] - least); \
	} while (0)

/* For numbers that span all 64 bits, so that no code is left to mean absent. */
static struct column unpacked_uints(struct arena *a, const uint64_t *values, const uint8_t *present,
				    uint32_t count)
{
	struct value *all = ARENA_ARRAY(a, struct value, count);

	for (size_t i = 0; i < count; i++)
		all[i] = present[i] ? value_uint(values[i]) : value_absent();
	return (struct column){ .count = count, .dict = all, .dict_len = count };
}

WIDE_LOOPS static struct column pack_uints(struct arena *a, const uint64_t *values,
					   const uint8_t *present, uint32_t count)
{
	uint64_t least = UINT64_MAX, most = 0;
	struct column c = { .count = count };

	c.has_nil = present && count && memchr(present, 0, count);
	if (c.has_nil) {
		for (size_t i = 0; i < count; i++) {
			uint64_t keep = -(uint64_t)(present[i] != 0);

			least = MIN(least, values[i] | ~keep);
			most = MAX(most, values[i] & keep);
		}
	} else {
		for (size_t i = 0; i < count; i++) {
			least = MIN(least, values[i]);
			most = MAX(most, values[i]);
		}
	}
	if (least > most)
		return constant_column(a, value_absent(), count);
	if (least == most && !c.has_nil)
		return constant_column(a, value_uint(least), count);
	if (most - least == UINT64_MAX && c.has_nil)
		return unpacked_uints(a, values, present, count);

	uint64_t top = most - least + c.has_nil;

	c.width = top <= UINT8_MAX ? 1 : top <= UINT16_MAX ? 2 : top <= UINT32_MAX ? 4 : 8;
	c.nil = UINT64_MAX >> (64 - 8 * c.width);
	/* At full width a base saves nothing, and readers would have to check each code. */
	if (c.width == 8 && most != UINT64_MAX)
		least = 0;
	c.base = least;
	void *data = arena_alloc(a, (size_t)count * c.width);

	if (c.width == 1)
		STORE_CODES(uint8_t);
	else if (c.width == 2)
		STORE_CODES(uint16_t);
	else if (c.width == 4)
		STORE_CODES(uint32_t);
	else
		STORE_CODES(uint64_t);
	c.data = data;
	return c;
}

struct column column_of_uints(struct arena *a, const uint64_t *values, const uint8_t *present,
			      uint32_t count)
{
	return pack_uints(a, values, present, count);
}

struct column column_of_indices(struct arena *a, const uint16_t *indices, uint32_t count,
				uint32_t limit)
{
	unsigned width = limit <= 256 ? 1 : 2;
	uint8_t *restrict data = arena_alloc(a, (size_t)count * width);

	assert(limit <= TABLE_ROWS_MAX);
	if (width == 2)
		memcpy(data, indices, count * sizeof(*indices));
	else
		for (size_t i = 0; i < count; i++)
			data[i] = (uint8_t)indices[i];
	return (struct column){ .count = count, .width = width, .data = data };
}

struct column column_of_codes(struct arena *a, const uint16_t *codes, uint32_t count,
			      const struct value *dict, uint32_t dict_len)
{
	if (!count)
		return plain_column(a, NULL, 0);
	if (!memcmp(codes, codes + 1, (count - 1) * sizeof(*codes)))
		return constant_column(a, dict[codes[0]], count);
	struct column c = column_of_indices(a, codes, count, dict_len);

	c.dict = copy_values(a, dict, dict_len);
	c.dict_len = dict_len;
	return c;
}

struct column column_of_numbers(struct arena *a, const uint32_t *numbers, uint32_t count,
				const struct value *values, size_t value_count,
				struct column_codes *scratch)
{
	uint16_t *codes = ARENA_ARRAY(a, uint16_t, count);
	uint32_t *used = ARENA_ARRAY(a, uint32_t, MIN(count, value_count) + 1), dict_len = 0;

	while (scratch->len < value_count)
		VEC_PUSH(scratch, 0);
	uint32_t *code_of = scratch->at; /* each plus 1, or 0 */

	/* The host cannot predict which are new, so this does not branch. */
	for (size_t i = 0; i < count; i++) {
		uint32_t number = numbers[i], code = code_of[number], is_new = !code;

		used[dict_len] = number;
		dict_len += is_new;
		code_of[number] = code |= dict_len & -is_new;
		codes[i] = (uint16_t)(code - 1);
	}
	struct value *dict = ARENA_ARRAY(a, struct value, dict_len);

	for (size_t i = 0; i < dict_len; i++) {
		dict[i] = values[used[i]];
		code_of[used[i]] = 0;
	}
	if (dict_len <= 1)
		return column_of_codes(a, codes, count, dict, dict_len);
	struct column c = column_of_indices(a, codes, count, dict_len);

	c.dict = dict;
	c.dict_len = dict_len;
	return c;
}

/* Frees both arrays. */
static struct column pack_dictionary(struct arena *a, uint16_t *codes, uint32_t count,
				     struct value *dict, uint32_t dict_len)
{
	struct column c = dict_len == count ? plain_column(a, dict, count)
					    : column_of_codes(a, codes, count, dict, dict_len);

	free(codes);
	free(dict);
	return c;
}

static struct column dictionary_column(struct arena *a, const struct value *values, uint32_t count)
{
	HASH_MAP(uint32_t) seen = { .size = 2 }; /* of each value, its code + 1 */

	while (seen.size < 2 * (size_t)count)
		seen.size *= 2;
	seen.slots = xcalloc(seen.size, sizeof(*seen.slots));
	uint16_t *codes = xreallocarray(NULL, count, sizeof(*codes));
	struct value *dict = xreallocarray(NULL, count, sizeof(*dict));
	uint32_t distinct = 0;

	for (size_t i = 0; i < count; i++) {
		if (i && value_same(values[i], values[i - 1])) {
			codes[i] = codes[i - 1];
			continue;
		}
		uint32_t *code = HASH_MAP_FIND(slot, &seen, value_hash(values[i]),
					       !*slot || value_same(dict[*slot - 1], values[i]));

		if (!*code) {
			dict[distinct++] = values[i];
			*code = distinct;
		}
		codes[i] = (uint16_t)(*code - 1);
	}
	HASH_MAP_FREE(&seen);
	return pack_dictionary(a, codes, count, dict, distinct);
}

struct column column_of_values(struct arena *a, const struct value *values, uint32_t count)
{
	assert(count <= TABLE_ROWS_MAX);
	if (count <= 1)
		return plain_column(a, values, count);
	for (size_t i = 0; i < count; i++)
		if (values[i].kind != VALUE_UINT && values[i].kind != VALUE_ABSENT)
			return dictionary_column(a, values, count);

	uint64_t *numbers = xreallocarray(NULL, count, sizeof(*numbers));
	uint8_t *present = xmalloc(count);

	for (size_t i = 0; i < count; i++) {
		present[i] = values[i].kind == VALUE_UINT;
		numbers[i] = value_uint_or(values[i], 0);
	}
	struct column c = column_of_uints(a, numbers, present, count);

	free(numbers);
	free(present);
	return c;
}

static struct column pick_from_dictionary(struct arena *a, const struct column *from,
					  const uint32_t *slots, uint32_t count)
{
	/* For each old code, and last for `nil`: the new code + 1, or 0 if it is unused so far. */
	uint32_t *renumbered = xcalloc((size_t)from->dict_len + 1, sizeof(*renumbered));
	uint16_t *codes = xreallocarray(NULL, count, sizeof(*codes));
	struct value *dict = xreallocarray(NULL, count, sizeof(*dict));
	uint32_t used = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t code = column_code(from, slots[i]);

		if (from->has_nil && code == from->nil)
			code = from->dict_len;
		if (!renumbered[code]) {
			dict[used++] = column_get(from, slots[i]);
			renumbered[code] = used;
		}
		codes[i] = (uint16_t)(renumbered[code] - 1);
	}
	free(renumbered);
	return pack_dictionary(a, codes, count, dict, used);
}

#define PICK_CODES(size) \
	for (size_t i = 0; i < count; i++) \
	memcpy(data + i * (size), from->data + (size_t)slots[i] * (size), size)

struct column column_pick(struct arena *a, const struct column *from, const uint32_t *slots,
			  uint32_t count)
{
	struct column c = *from;

	if (from->dict)
		return pick_from_dictionary(a, from, slots, count);
	uint8_t *data = arena_alloc(a, (size_t)count * c.width);

	if (c.width == 1)
		PICK_CODES(1);
	else if (c.width == 2)
		PICK_CODES(2);
	else if (c.width == 4)
		PICK_CODES(4);
	else
		PICK_CODES(8);
	c.count = count;
	c.data = data;
	return c;
}
