/* The maps of an address space, sorted by address when they are first searched. */
#include "image/machine/address_space_internal.h"

#include "base/bisect.h"

int map_time_order(const void *a, const void *b)
{
	return map_time_compare(*(const struct map_time *)a, *(const struct map_time *)b);
}

void address_space_add(struct address_space *s, struct map map)
{
	map.reach = map.last;
	if (s->maps.len) {
		struct map before = s->maps.at[s->maps.len - 1];

		s->unsorted |= before.first > map.first;
		map.reach = MAX(before.reach, map.last);
	}
	/* There may be many spaces, so they grow by a quarter and not by doubling. */
	if (s->maps.len == s->maps.cap) {
		s->maps.cap += s->maps.cap / 4 + 4;
		s->maps.at = xreallocarray(s->maps.at, s->maps.cap, sizeof(map));
	}
	s->maps.at[s->maps.len++] = map;
}

void address_space_add_span(struct address_space *s, uint64_t first, uint64_t size, uint64_t off,
			    uint32_t binary)
{
	if (size)
		address_space_add(s,
				  (struct map){ .first = first,
						.last = first + MIN(size - 1, UINT64_MAX - first),
						.off = off,
						.order = (uint32_t)s->maps.len,
						.binary = binary,
						.exec = true });
}

static int by_address(const void *pa, const void *pb)
{
	const struct map *a = pa, *b = pb;

	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->order, b->order);
}

/* How many maps start at or below the address. */
static size_t count_up_to(struct address_space *s, uint64_t address)
{
	if (s->unsorted) {
		uint64_t reach = 0;

		VEC_SORT(&s->maps, by_address);
		VEC_EACH(map, &s->maps)
			map->reach = reach = MAX(reach, map->last);
		s->unsorted = false;
	}
	return VEC_BISECT(map, &s->maps, map->first <= address);
}

static struct map_time time_of(const struct map *map)
{
	return (struct map_time){ map->time, map->order };
}

/* Whether the map is in the window, and would win over `best`, which may be NULL. */
static bool beats(const struct map *map, const struct map *best, const struct map_window *w)
{
	struct map_time made = time_of(map);

	if ((w->code_only && !map->exec) || map_time_compare(made, w->after) < 0 ||
	    map_time_compare(made, w->before) > 0)
		return false;
	return !best || map_time_compare(made, time_of(best)) == (w->oldest_wins ? -1 : 1);
}

const struct map *address_space_pick(struct address_space *s, uint64_t address,
				     const struct map_window *w, struct extent *e)
{
	size_t below = count_up_to(s, address);
	const struct map *maps = s->maps.at, *best = NULL;

	for (size_t i = below; i-- && maps[i].reach >= address;)
		if (maps[i].last >= address && beats(&maps[i], best, w))
			best = &maps[i];
	if (best)
		extent_split(e, address, best->first, best->last);
	for (size_t i = below; i-- && maps[i].reach >= e->first;)
		if (beats(&maps[i], best, w))
			extent_split(e, address, maps[i].first, maps[i].last);
	for (size_t i = below; i < s->maps.len && maps[i].first <= e->last; i++)
		if (beats(&maps[i], best, w))
			e->last = maps[i].first - 1;
	return best;
}

void address_space_narrow_time(struct address_space *s, uint64_t time, struct extent *e)
{
	for (size_t i = count_up_to(s, e->last); i-- && s->maps.at[i].reach >= e->first;)
		if (s->maps.at[i].last >= e->first)
			extent_split_time(e, time, s->maps.at[i].time);
}

const struct map *address_space_at(struct address_space *s, uint64_t address, uint64_t time,
				   struct extent *e)
{
	struct map_time now = { time, UINT32_MAX };
	const struct map *map =
		address_space_pick(s, address, &(struct map_window){ .before = now }, e);

	if (!map)
		map = address_space_pick(
			s, address, &(struct map_window){ now, MAP_TIME_LAST, .oldest_wins = true },
			e);
	address_space_narrow_time(s, time, e);
	return map;
}

void address_space_each(struct address_space *s, uint64_t address, struct extent *e,
			bool (*visit)(void *arg, const struct map *map), void *arg)
{
	size_t below = count_up_to(s, address);
	const struct map *maps = s->maps.at;

	if (below < s->maps.len)
		e->last = MIN(e->last, maps[below].first - 1);
	for (size_t i = below; i-- && maps[i].reach >= e->first;)
		if (extent_split(e, address, maps[i].first, maps[i].last) && !visit(arg, &maps[i]))
			return;
}
