/* Hash functions, and the keyset, which numbers distinct byte strings in order of arrival. */
#ifndef BASE_HASH_H
#define BASE_HASH_H
#include "base/hash_map.h"

/* The same in every run, for where the result shows in the output. */
static inline uint64_t hash_mix(uint64_t x)
{
	x *= 0x9e3779b97f4a7c15;
	x ^= x >> 32;
	x *= 0xd6e8feb86659fd93;
	return x ^ (x >> 32);
}

/* Random, so that nobody can craft input whose keys all collide. opt_parse sets it. */
extern uint64_t hash_seed;

static inline uint64_t hash_u64(uint64_t x)
{
	return hash_mix(x ^ hash_seed);
}

uint64_t hash_bytes(const void *bytes, size_t len);

#define KEYSET_NONE UINT32_MAX

struct keyset_key {
	const char *bytes; /* a copy that never moves: aligned for any type, with a NUL after it */
	uint32_t len, hash;
};

/* All zeros is empty. Keep what belongs to key n at place n of an array of your own. */
struct keyset {
	VEC(struct keyset_key) keys;
	HASH_MAP(uint32_t) numbers; /* each + 1, below some bits of its hash */
	struct arena copies;
};

/* Returns the key's number. A new key gets the next one, and sets `*added` if that is given. */
uint32_t keyset_add(struct keyset *set, const void *key, size_t len, bool *added);
/* Returns the key's number, or KEYSET_NONE. */
uint32_t keyset_find(const struct keyset *set, const void *key, size_t len);
/* The set's own copy of a string: equal strings give equal pointers. NULL gives NULL. */
const char *keyset_intern(struct keyset *set, const char *s);
void keyset_clear(struct keyset *set);
void keyset_free(struct keyset *set);

static inline size_t keyset_count(const struct keyset *set)
{
	return set->keys.len;
}

static inline const void *keyset_key(const struct keyset *set, uint32_t number)
{
	return set->keys.at[number].bytes;
}
#endif
