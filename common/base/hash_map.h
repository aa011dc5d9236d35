/*
 * A growing hash map whose slots hold the items themselves, so that a lookup touches one cache
 * line. It probes linearly, and an empty slot is all zeros. To add an item, call HASH_MAP_RESERVE,
 * fill the empty slot that HASH_MAP_FIND gives, and count it in `used`.
 *
 * In the conditions and hashes that these macros take, `slot` points at the slot in question.
 */
#ifndef BASE_HASH_MAP_H
#define BASE_HASH_MAP_H
#include "base/mem.h"

/* All zeros is empty. `size` is a power of two. */
#define HASH_MAP(type) \
	struct { \
		type *slots; \
		size_t size, used; \
	}

/* The first slot that the key with this hash may be in, for prefetching. The map has slots. */
#define HASH_MAP_HOME(map, hash) (&(map)->slots[(hash) & ((map)->size - 1)])

/* The first slot from there that is `empty_or_equal`. */
#define HASH_MAP_FIND(slot, map, hash, empty_or_equal) \
	({ \
		size_t map_mask = (map)->size - 1, map_at = (hash)&map_mask; \
		__auto_type slot = &(map)->slots[map_at]; \
		while (!(empty_or_equal)) \
			slot = &(map)->slots[map_at = (map_at + 1) & map_mask]; \
		slot; \
	})

/* Doubles the map, which moves the slots, if it is `percent` full. It starts with `least` slots. */
#define HASH_MAP_RESERVE(slot, map, least, percent, is_used, hash) \
	do { \
		if (LIKELY((map)->used * 100 < (map)->size * (percent))) \
			break; \
		__auto_type map_old = *(map); \
		(map)->size = map_old.size ? 2 * map_old.size : (least); \
		(map)->slots = hash_map_alloc((map)->size, sizeof(*map_old.slots)); \
		for (size_t map_i = 0; map_i < map_old.size; map_i++) { \
			__auto_type slot = &map_old.slots[map_i]; \
			if (!(is_used)) \
				continue; \
			size_t map_mask = (map)->size - 1, map_at = (hash)&map_mask; \
			for (slot = &(map)->slots[map_at]; is_used;) \
				slot = &(map)->slots[map_at = (map_at + 1) & map_mask]; \
			*slot = map_old.slots[map_i]; \
		} \
		free(map_old.slots); \
	} while (0)

#define HASH_MAP_FREE(map) (free((map)->slots), (map)->slots = NULL, (map)->size = (map)->used = 0)

/* As xcalloc. A large map gets huge pages, or nearly each lookup would miss the TLB. */
void *hash_map_alloc(size_t count, size_t size) NEVER_NULL;
#endif
