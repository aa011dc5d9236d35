/*
 * The maps of an address space, sorted by address when they are first searched.
 *
 * Programs map the same addresses again and again. Such maps form a PILE, in the order of time, and
 * a search bisects it. Each map has the number of the first in its pile, and in `wider` how many
 * maps lie up to the nearest earlier one that ends later. A search downwards follows those links
 * past the maps that end too soon.
 */
#include "image/machine/address_space_internal.h"

#include "base/bisect.h"

enum { PILES_PASSED_MAX = 16 };

int map_time_order(const void *a, const void *b)
{
	return map_time_compare(*(const struct map_time *)a, *(const struct map_time *)b);
}

static struct map_time time_of(const struct map *map)
{
	return (struct map_time){ map->time, map->order };
}

static int by_pile(const struct map *a, const struct map *b)
{
	if (a->first != b->first)
		return COMPARE(a->first, b->first);
	return a->last != b->last ? COMPARE(a->last, b->last) : COMPARE(a->exec, b->exec);
}

static int by_address(const void *a, const void *b)
{
	return by_pile(a, b) ? by_pile(a, b) : map_time_compare(time_of(a), time_of(b));
}

static void link_map(struct map *maps, uint32_t i)
{
	uint32_t wider = i;

	while (wider && maps[wider - 1].last <= maps[i].last)
		wider = maps[wider - 1].wider;
	maps[i].wider = wider;
	maps[i].pile = i && !by_pile(&maps[i - 1], &maps[i]) ? maps[i - 1].pile : i;
}

void address_space_add(struct address_space *s, struct map map)
{
	s->unsorted |= s->maps.len && by_address(&s->maps.at[s->maps.len - 1], &map) > 0;
	/* There may be many spaces, so they grow by a quarter and not by doubling. */
	if (s->maps.len == s->maps.cap) {
		s->maps.cap += s->maps.cap / 4 + 4;
		s->maps.at = xreallocarray(s->maps.at, s->maps.cap, sizeof(map));
	}
	s->maps.at[s->maps.len] = map;
	link_map(s->maps.at, (uint32_t)s->maps.len++);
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

/* How many maps start at or below the address. */
static size_t count_up_to(struct address_space *s, uint64_t address)
{
	if (s->unsorted) {
		VEC_SORT(&s->maps, by_address);
		for (uint32_t i = 0; i < s->maps.len; i++)
			link_map(s->maps.at, i);
		s->unsorted = false;
	}
	return VEC_BISECT(map, &s->maps, map->first <= address);
}

struct pile {
	const struct map *at;
	size_t len;
};

/* Takes the last pile among the first `*count` maps that reaches `address`. */
static bool pile_below(const struct address_space *s, size_t *count, uint64_t address,
		       struct pile *p)
{
	const struct map *maps = s->maps.at;
	size_t end = *count;

	while (end && maps[end - 1].last < address)
		end = maps[end - 1].wider;
	if (end) {
		*count = maps[end - 1].pile;
		*p = (struct pile){ maps + *count, end - *count };
	}
	return end;
}

/* The map of the pile that is in the window and wins over `best`, which may be NULL. Or NULL. */
static const struct map *winner_of(struct pile p, const struct map *best,
				   const struct map_window *w)
{
	size_t first = VEC_BISECT(map, &p, map_time_compare(time_of(map), w->after) < 0);
	size_t end = VEC_BISECT(map, &p, map_time_compare(time_of(map), w->before) <= 0);

	if (first >= end || (w->code_only && !p.at->exec))
		return NULL;
	const struct map *map = &p.at[w->oldest_wins ? first : end - 1];

	return !best || map_time_compare(time_of(map), time_of(best)) == (w->oldest_wins ? -1 : 1)
		       ? map
		       : NULL;
}

/* An extent may always be narrower than it has to be, so it ends where it has passed enough piles.
 */
static void narrow_addresses(struct address_space *s, size_t below, uint64_t address,
			     const struct map *best, const struct map_window *w, struct extent *e)
{
	const struct map *maps = s->maps.at;
	unsigned passed = 0;
	struct pile p;

	for (size_t count = below; pile_below(s, &count, e->first, &p);)
		if (winner_of(p, best, w) || (p.at->last < address && ++passed > PILES_PASSED_MAX))
			extent_split(e, address, p.at->first, p.at->last);
	passed = 0;
	for (size_t i = below; i < s->maps.len && maps[i].first <= e->last; i += p.len) {
		p = (struct pile){ maps + i, VEC_BISECT(map, &s->maps, map->pile <= i) - i };
		if (winner_of(p, best, w) || ++passed > PILES_PASSED_MAX)
			e->last = maps[i].first - 1;
	}
}

const struct map *address_space_pick(struct address_space *s, uint64_t address,
				     const struct map_window *w, struct extent *e)
{
	size_t below = count_up_to(s, address);
	const struct map *best = NULL;
	struct pile p;

	for (size_t count = below; pile_below(s, &count, address, &p);) {
		const struct map *map = winner_of(p, best, w);

		best = map ? map : best;
	}
	if (best)
		extent_split(e, address, best->first, best->last);
	narrow_addresses(s, below, address, best, w, e);
	return best;
}

void address_space_narrow_time(struct address_space *s, uint64_t time, struct extent *e)
{
	struct pile p;

	for (size_t count = count_up_to(s, e->last); pile_below(s, &count, e->first, &p);) {
		size_t made = VEC_BISECT(map, &p, map->time <= time);

		if (made)
			extent_split_time(e, time, p.at[made - 1].time);
		if (made < p.len)
			extent_split_time(e, time, p.at[made].time);
	}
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
	for (struct pile p; pile_below(s, &below, e->first, &p);)
		while (p.len && extent_split(e, address, p.at->first, p.at->last))
			if (!visit(arg, &p.at[--p.len]))
				return;
}
