/* All the maps that were ever made in one address space, and which of them applies at a time. */
#ifndef IMAGE_MACHINE_ADDRESS_SPACE_INTERNAL_H
#define IMAGE_MACHINE_ADDRESS_SPACE_INTERNAL_H
#include "base/mem.h"

/* A time, and the order of arrival for records that share it. */
struct map_time {
	uint64_t time;
	uint32_t order;
};

#define MAP_TIME_FIRST ((struct map_time){ 0, 0 })
#define MAP_TIME_LAST ((struct map_time){ UINT64_MAX, UINT32_MAX })

static inline int map_time_compare(struct map_time a, struct map_time b)
{
	return a.time != b.time ? COMPARE(a.time, b.time) : COMPARE(a.order, b.order);
}

/* For sorting structures whose first member is a map_time. */
int map_time_order(const void *a, const void *b);

/*
 * The addresses and times, all inclusive, for which an answer holds, so that a caller can cache it.
 * A lookup starts with EXTENT_ALL, and each step narrows it.
 */
struct extent {
	uint64_t first, last;
	uint64_t from, until;
};

#define EXTENT_ALL ((struct extent){ 0, UINT64_MAX, 0, UINT64_MAX })

/* Something changes at `when`: keeps the side of it that `time` is on. */
static inline void extent_split_time(struct extent *e, uint64_t time, uint64_t when)
{
	if (when <= time)
		e->from = MAX(e->from, when);
	else
		e->until = MIN(e->until, when - 1);
}

/* Keeps the part before, in or after [first, last] that has `address`. True if that is "in". */
static inline bool extent_split(struct extent *e, uint64_t address, uint64_t first, uint64_t last)
{
	if (address < first) {
		e->last = MIN(e->last, first - 1);
		return false;
	}
	if (address > last) {
		e->first = MAX(e->first, last + 1);
		return false;
	}
	e->first = MAX(e->first, first);
	e->last = MIN(e->last, last);
	return true;
}

struct map {
	uint64_t first, last;
	uint64_t off;	      /* of `first` */
	uint32_t pile, wider; /* for the search; see address_space.c */
	uint64_t time;
	uint32_t order;
	uint32_t binary : 30, exec : 1, anonymous : 1;
};

/* All zeros is empty. */
struct address_space {
	VEC(struct map) maps;
	bool unsorted;
};

/* The maps that take part in one step of a lookup: those made from `after` to `before`. */
struct map_window {
	struct map_time after, before;
	bool oldest_wins;
	bool code_only;
};

void address_space_add(struct address_space *s, struct map map);
/* Adds code that was always there. */
void address_space_add_span(struct address_space *s, uint64_t first, uint64_t size, uint64_t off,
			    uint32_t binary);

/*
 * The newest (or oldest) map of the window at an address, or NULL. It is valid until the next add.
 * Narrows the addresses.
 */
const struct map *address_space_pick(struct address_space *s, uint64_t address,
				     const struct map_window *w, struct extent *e);
/* Narrows the times to those between two changes at the extent's addresses. */
void address_space_narrow_time(struct address_space *s, uint64_t time, struct extent *e);
/* For a space without forks and execs: the newest map made by `time`, else the first after. */
const struct map *address_space_at(struct address_space *s, uint64_t address, uint64_t time,
				   struct extent *e);

/* Visits the maps at an address until `visit` returns false. Narrows the addresses. */
void address_space_each(struct address_space *s, uint64_t address, struct extent *e,
			bool (*visit)(void *arg, const struct map *map), void *arg);
#endif
