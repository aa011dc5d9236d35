/* Sums the counts in a hash map of bounded size, and empties that into sorted lists. */
#include "analysis/profile/internal.h"

#include "base/bisect.h"

enum {
	FIRST_SLOTS = 256,
	PERCENT_FULL = 80,
	COUNTS_HELD = 100000,
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS
};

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

static int by_place(const void *left, const void *right)
{
	const struct profile_count *a = left, *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

/* How many bits to sort by: those that places use, and one more to put PROFILE_OUTSIDE last. */
static unsigned bits_of(uint64_t all_places)
{
	return MIN(65 - (unsigned)__builtin_clzll(all_places | 1), 64U);
}

/* A stable pass of a radix sort, by one digit of the place at `offset` in a count. */
static void sort_by_digit(profile_counts *list, profile_counts *spare, size_t offset,
			  unsigned shift)
{
	size_t next[DIGITS + 1] = { 0 };
	profile_counts from = *list;

	VEC_EACH(t, &from)
		next[1 + (load64((char *)t + offset) >> shift) % DIGITS]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	VEC_EACH(t, &from)
		spare->at[next[(load64((char *)t + offset) >> shift) % DIGITS]++] = *t;
	*list = *spare;
	list->len = from.len;
	*spare = from;
}

/* For the million edges of a large program, qsort would take as long as the counting. */
static void sort_counts(profile_counts *list)
{
	profile_counts spare = { 0 };
	uint64_t all_places = 0;

	if (list->len < DIGITS) {
		VEC_SORT(list, by_place);
		return;
	}
	VEC_RESERVE(&spare, list->len);
	VEC_EACH(t, list)
		all_places |= (t->from == PROFILE_OUTSIDE ? 0 : t->from) |
			      (t->to == PROFILE_OUTSIDE ? 0 : t->to);
	for (unsigned shift = 0; shift < bits_of(all_places); shift += DIGIT_BITS)
		sort_by_digit(list, &spare, offsetof(struct profile_count, to), shift);
	for (unsigned shift = 0; shift < bits_of(all_places); shift += DIGIT_BITS)
		sort_by_digit(list, &spare, offsetof(struct profile_count, from), shift);
	VEC_FREE(&spare);
}

/* Sorts the end of a list into its sorted start, and adds up the counts of one place. */
static void settle(profile_counts *list, size_t *sorted)
{
	profile_counts added = { 0 };
	size_t old = *sorted, to = list->len, kept = 0;

	for (size_t i = old; i < list->len; i++)
		VEC_PUSH(&added, list->at[i]);
	sort_counts(&added);
	while (added.len)
		list->at[--to] = old && by_place(&list->at[old - 1], &added.at[added.len - 1]) > 0
					 ? list->at[--old]
					 : added.at[--added.len];
	VEC_FREE(&added);
	VEC_EACH(c, list)
		if (kept && !by_place(&list->at[kept - 1], c))
			list->at[kept - 1].count = profile_sum(list->at[kept - 1].count, c->count);
		else
			list->at[kept++] = *c;
	*sorted = list->len = kept;
}

/* A list is settled once it has grown by a quarter, so that the time for that stays linear. */
static void empty_map(struct profile *p)
{
	for (struct count_slot *c = p->counts.slots; c && c < p->counts.slots + p->counts.size;
	     c++) {
		if (!c->used)
			continue;
		struct profile_binary *b = &p->totals.binaries.at[c->binary];
		profile_counts *list = &b->counts[c->kind];

		VEC_PUSH(list, (struct profile_count){ c->from, c->to, c->count });
		if (list->len > b->sorted[c->kind] + MAX(b->sorted[c->kind] / 4, COUNTS_HELD))
			settle(list, &b->sorted[c->kind]);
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
			VEC_EACH(c, &b->counts[kind]) {
				c->count /= MAX(b->period, 1);
				if (kind == PROFILE_BLOCK || kind == PROFILE_SAMPLE)
					b->rows = profile_sum(b->rows, c->count);
			}
		}
}

size_t profile_counts_search(const profile_counts *list, uint64_t from, uint64_t to)
{
	const struct profile_count wanted = { from, to, 0 };

	return VEC_BISECT(t, list, by_place(t, &wanted) < 0);
}

uint64_t profile_counts_get(const profile_counts *list, uint64_t from, uint64_t to)
{
	size_t i = profile_counts_search(list, from, to);

	return i < list->len && list->at[i].from == from && list->at[i].to == to ? list->at[i].count
										 : 0;
}
