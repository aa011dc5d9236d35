/* Sums the counts in a hash map of bounded size, and empties that into sorted lists. */
#include "analysis/profile/internal.h"

#include "base/bisect.h"
#include "base/radix_sort.h"

enum { FIRST_SLOTS = 256, PERCENT_FULL = 80, COUNTS_HELD = 100000 };

static inline uint64_t hash_of(const struct count_slot *c)
{
	return hash_u64(hash_u64(c->from) ^ c->to ^ (uint64_t)c->kind << 60 ^
			(uint64_t)c->binary << 36);
}

static inline void insert(struct profile *p, const struct count_slot *c)
{
	struct count_slot *slot =
		HASH_MAP_FIND(s, &p->counts, hash_of(c),
			      !s->used || (s->from == c->from && s->to == c->to &&
					   s->binary == c->binary && s->kind == c->kind));

	if (slot->used) {
		slot->count = profile_sum(slot->count, c->count);
	} else {
		*slot = *c;
		p->counts.used++;
	}
}

uint64_t profile_weigh(struct profile *p, uint32_t binary, uint64_t count, struct value period)
{
	uint64_t weight = MAX(value_uint_or(period, p->capture_period), 1);
	uint64_t *divisor = &p->totals.binaries.at[binary].period;

	for (uint64_t rest = weight; rest && rest != *divisor;) {
		uint64_t next = *divisor % rest;

		*divisor = rest;
		rest = next;
	}
	return __builtin_mul_overflow(count, weight, &count) ? UINT64_MAX : count;
}

/* It does not branch: in most lists, whether two neighbours share `from` cannot be predicted. */
static inline bool comes_before(const struct profile_count *a, const struct profile_count *b)
{
	return ((unsigned __int128)a->from << 64 | a->to) <
	       ((unsigned __int128)b->from << 64 | b->to);
}

static int by_place(const void *a, const void *b)
{
	return comes_before(b, a) - comes_before(a, b);
}

/* A place as 32 bits, if it is less than that far above `least`. PROFILE_OUTSIDE stays last. */
static uint64_t pack(uint64_t place, uint64_t least)
{
	return place == PROFILE_OUTSIDE ? UINT32_MAX : place - least;
}

static uint64_t unpack(uint32_t packed, uint64_t least)
{
	return packed == UINT32_MAX ? PROFILE_OUTSIDE : packed + least;
}

static void sort_counts(struct profile_count *counts, size_t len)
{
	uint64_t least_from = UINT64_MAX, least_to = UINT64_MAX, from_end = 0, to_end = 0;

	/* PROFILE_OUTSIDE + 1 is 0, so it widens no bound. */
	for (const struct profile_count *c = counts; c < counts + len; c++) {
		least_from = MIN(least_from, c->from);
		least_to = MIN(least_to, c->to);
		from_end = MAX(from_end, c->from + 1);
		to_end = MAX(to_end, c->to + 1);
	}
	if (from_end - least_from > UINT32_MAX || to_end - least_to > UINT32_MAX) {
		qsort(counts, len, sizeof(*counts), by_place);
		return;
	}
	struct sort_item *items = xreallocarray(NULL, len, sizeof(*items));

	for (size_t i = 0; i < len; i++)
		items[i] = (struct sort_item){ pack(counts[i].from, least_from) << 32 |
						       pack(counts[i].to, least_to),
					       counts[i].count };
	radix_sort(items, len);
	for (size_t i = 0; i < len; i++)
		counts[i] =
			(struct profile_count){ unpack((uint32_t)(items[i].key >> 32), least_from),
						unpack((uint32_t)items[i].key, least_to),
						items[i].value };
	free(items);
}

/* Adds those of `fresh` whose place is known already, and returns how many others it has kept. */
static size_t add_known(struct profile_count *old, size_t old_len, struct profile_count *fresh,
			size_t fresh_len)
{
	const struct profile_count *old_end = old + old_len;
	size_t kept = 0;

	for (const struct profile_count *c = fresh; c < fresh + fresh_len; c++) {
		while (old < old_end && comes_before(old, c))
			old++;
		if (old < old_end && !comes_before(c, old))
			old->count = profile_sum(old->count, c->count);
		else if (kept && !comes_before(&fresh[kept - 1], c))
			fresh[kept - 1].count = profile_sum(fresh[kept - 1].count, c->count);
		else
			fresh[kept++] = *c;
	}
	return kept;
}

/* Sorts the end of a list into its sorted start, and adds up the counts of one place. */
static void settle(profile_counts *list, size_t *sorted)
{
	size_t old = *sorted, added = list->len - old;

	if (!added)
		return;
	sort_counts(list->at + old, added);
	added = add_known(list->at, old, list->at + old, added);
	*sorted = list->len = old + added;
	if (!old)
		return;
	struct profile_count *fresh = memcpy(xreallocarray(NULL, added, sizeof(*fresh)),
					     list->at + old, added * sizeof(*fresh));

	for (struct profile_count *out = list->at + list->len; added; *--out = fresh[--added])
		while (old && comes_before(&fresh[added - 1], &list->at[old - 1]))
			*--out = list->at[--old];
	free(fresh);
}

/* A list is settled once it has grown by a quarter, so that the time for that stays linear. */
void profile_append_counts(struct profile *p, uint32_t binary, enum profile_kind kind,
			   const struct profile_count *counts, size_t count)
{
	profile_counts *list = &p->totals.binaries.at[binary].counts[kind];
	size_t *sorted = &p->totals.binaries.at[binary].sorted[kind], in_order = *sorted;

	VEC_RESERVE(list, list->len + count);
	memcpy(list->at + list->len, counts, count * sizeof(*counts));
	list->len += count;
	while (in_order < list->len &&
	       (!in_order || comes_before(&list->at[in_order - 1], &list->at[in_order])))
		in_order++;
	*sorted = in_order;
	if (list->len > in_order + MAX(in_order / 4, COUNTS_HELD))
		settle(list, sorted);
}

static void empty_map(struct profile *p)
{
	for (struct count_slot *c = p->counts.slots; c && c < p->counts.slots + p->counts.size;
	     c++) {
		if (c->used)
			profile_append_count(p, c->binary, c->kind, c->from, c->to, c->count);
		c->used = false;
	}
	p->counts.used = 0;
}

void profile_add_count(struct profile *p, uint32_t binary, enum profile_kind kind, uint64_t from,
		       uint64_t to, uint64_t count)
{
	struct count_slot *oldest = &p->queue[p->queued++ % COUNT_QUEUE];

	if (UNLIKELY(p->counts.used >= COUNTS_HELD))
		empty_map(p);
	HASH_MAP_RESERVE(s, &p->counts, FIRST_SLOTS, PERCENT_FULL, s->used, hash_of(s));
	if (oldest->used)
		insert(p, oldest);
	*oldest = (struct count_slot){ from, to, count, binary, (uint16_t)kind, true };
	__builtin_prefetch(HASH_MAP_HOME(&p->counts, hash_of(oldest)));
}

void profile_gather_counts(struct profile *p)
{
	for (size_t i = 0; i < MIN(p->queued, COUNT_QUEUE); i++)
		insert(p, &p->queue[i]);
	empty_map(p);
	HASH_MAP_FREE(&p->counts);
	VEC_EACH(b, &p->totals.binaries)
		for (size_t kind = 0; kind < PROFILE_KINDS; kind++) {
			settle(&b->counts[kind], &b->sorted[kind]);
			if (b->period > 1)
				VEC_EACH(c, &b->counts[kind])
					c->count /= b->period;
			if (kind == PROFILE_BLOCK || kind == PROFILE_SAMPLE)
				VEC_EACH(c, &b->counts[kind])
					b->rows = profile_sum(b->rows, c->count);
		}
}

size_t profile_counts_search(const profile_counts *list, uint64_t from, uint64_t to)
{
	const struct profile_count wanted = { from, to, 0 };

	return VEC_BISECT(t, list, comes_before(t, &wanted));
}

uint64_t profile_counts_get(const profile_counts *list, uint64_t from, uint64_t to)
{
	size_t i = profile_counts_search(list, from, to);

	return i < list->len && list->at[i].from == from && list->at[i].to == to ? list->at[i].count
										 : 0;
}
