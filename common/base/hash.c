#include "base/hash.h"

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

static uint32_t *slot_for(const struct keyset *set, const void *key, size_t len, uint32_t hash)
{
	return HASH_MAP_FIND(n, &set->numbers, hash,
			     !*n || is_key(&set->keys.at[*n - 1], key, len, hash));
}

uint32_t keyset_add(struct keyset *set, const void *key, size_t len, bool *added)
{
	uint32_t hash = (uint32_t)hash_bytes(key, len);

	HASH_MAP_RESERVE(n, &set->numbers, 16, 50, *n, set->keys.at[*n - 1].hash);
	uint32_t *slot = slot_for(set, key, len, hash);

	if (added)
		*added = !*slot;
	if (!*slot) {
		*slot = (uint32_t)++set->numbers.used;
		VEC_PUSH(&set->keys, (struct keyset_key){ arena_copy(&set->copies, key, len),
							  (uint32_t)len, hash });
	}
	return *slot - 1;
}

uint32_t keyset_find(const struct keyset *set, const void *key, size_t len)
{
	return set->keys.len ? *slot_for(set, key, len, (uint32_t)hash_bytes(key, len)) - 1
			     : KEYSET_NONE;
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
