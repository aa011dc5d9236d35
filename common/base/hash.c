#include "base/hash.h"

enum { FIRST_SLOTS = 16 };

uint64_t hash_seed;

uint64_t hash_bytes(const void *bytes, size_t len)
{
	const uint8_t *p = bytes;
	uint64_t hash = len, tail = 0;

	for (; len >= 8; len -= 8, p += 8)
		hash = hash_u64(hash ^ load64(p));
	while (len--)
		tail = tail << 8 | *p++;
	return hash_u64(hash ^ tail);
}

static inline bool is_key(const struct keyset_key *known, const void *key, size_t len,
			  uint32_t hash)
{
	return known->hash == hash && known->len == len &&
	       (!len || !memcmp(known->bytes, key, len));
}

/* The bits of a slot that a number cannot need hold those of the hash, which spares most looks. */
static inline uint32_t number_bits(const struct keyset *set)
{
	return (uint32_t)(set->numbers.size - 1);
}

static uint32_t *slot_for(const struct keyset *set, const void *key, size_t len, uint32_t hash)
{
	uint32_t mask = number_bits(set);

	return HASH_MAP_FIND(n, &set->numbers, hash,
			     !*n || (!((*n ^ hash) & ~mask) &&
				     is_key(&set->keys.at[(*n & mask) - 1], key, len, hash)));
}

static uint32_t slot_value(const struct keyset *set, size_t number)
{
	return (set->keys.at[number].hash & ~number_bits(set)) | (uint32_t)(number + 1);
}

static void grow(struct keyset *set)
{
	free(set->numbers.slots);
	set->numbers.size = MAX(2 * set->numbers.size, (size_t)FIRST_SLOTS);
	set->numbers.slots = hash_map_alloc(set->numbers.size, sizeof(*set->numbers.slots));
	for (size_t i = 0; i < set->keys.len; i++)
		*HASH_MAP_FIND(n, &set->numbers, set->keys.at[i].hash, !*n) = slot_value(set, i);
}

uint32_t keyset_add(struct keyset *set, const void *key, size_t len, bool *added)
{
	uint32_t hash = (uint32_t)hash_bytes(key, len);

	if (UNLIKELY(2 * set->numbers.used >= set->numbers.size))
		grow(set);
	uint32_t *slot = slot_for(set, key, len, hash);

	if (added)
		*added = !*slot;
	if (!*slot) {
		VEC_PUSH(&set->keys, (struct keyset_key){ arena_copy(&set->copies, key, len),
							  (uint32_t)len, hash });
		*slot = slot_value(set, set->numbers.used++);
	}
	return (*slot & number_bits(set)) - 1;
}

uint32_t keyset_find(const struct keyset *set, const void *key, size_t len)
{
	if (!set->keys.len)
		return KEYSET_NONE;
	return (*slot_for(set, key, len, (uint32_t)hash_bytes(key, len)) & number_bits(set)) - 1;
}

const char *keyset_intern(struct keyset *set, const char *s)
{
	return s ? keyset_key(set, keyset_add(set, s, strlen(s), NULL)) : NULL;
}

void keyset_clear(struct keyset *set)
{
	if (set->keys.len)
		memset(set->numbers.slots, 0, set->numbers.size * sizeof(uint32_t));
	set->keys.len = set->numbers.used = 0;
	arena_reset(&set->copies);
}

void keyset_free(struct keyset *set)
{
	VEC_FREE(&set->keys);
	HASH_MAP_FREE(&set->numbers);
	arena_free(&set->copies);
}
