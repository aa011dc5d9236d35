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

/* The slot that holds the key's number, or the free one where it would go. */
static uint32_t *slot_for(const struct keyset *set, const void *key, size_t len, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		uint32_t *slot = &set->slots[i & (set->slot_count - 1)];

		if (*slot == KEYSET_NONE)
			return slot;
		const struct keyset_key *known = &set->keys.at[*slot];

		if (known->hash == hash && known->len == len &&
		    (!len || !memcmp(known->bytes, key, len)))
			return slot;
	}
}

static void grow(struct keyset *set)
{
	set->slot_count = set->slot_count ? set->slot_count * 2 : 16;
	set->slots = xreallocarray(set->slots, set->slot_count, sizeof(*set->slots));
	memset(set->slots, 0xff, set->slot_count * sizeof(*set->slots));
	for (uint32_t n = 0; n < set->keys.len; n++) {
		const struct keyset_key *key = &set->keys.at[n];

		*slot_for(set, key->bytes, key->len, key->hash) = n;
	}
}

uint32_t keyset_add(struct keyset *set, const void *key, size_t len, bool *added)
{
	uint32_t hash = (uint32_t)hash_bytes(key, len);

	if (set->keys.len * 2 >= set->slot_count)
		grow(set);
	uint32_t *slot = slot_for(set, key, len, hash);

	if (added)
		*added = *slot == KEYSET_NONE;
	if (*slot == KEYSET_NONE) {
		*slot = (uint32_t)set->keys.len;
		VEC_PUSH(&set->keys, (struct keyset_key){ arena_copy(&set->copies, key, len),
							  (uint32_t)len, hash });
	}
	return *slot;
}

uint32_t keyset_find(const struct keyset *set, const void *key, size_t len)
{
	return set->slots ? *slot_for(set, key, len, (uint32_t)hash_bytes(key, len)) : KEYSET_NONE;
}

const char *keyset_intern(struct keyset *set, const char *s)
{
	return s ? keyset_key(set, keyset_add(set, s, strlen(s), NULL)) : NULL;
}

void keyset_clear(struct keyset *set)
{
	if (set->keys.len)
		memset(set->slots, 0xff, set->slot_count * sizeof(*set->slots));
	set->keys.len = 0;
	arena_reset(&set->copies);
}

void keyset_free(struct keyset *set)
{
	VEC_FREE(&set->keys);
	free(set->slots);
	arena_free(&set->copies);
	*set = (struct keyset){ 0 };
}
