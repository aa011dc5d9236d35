#include "analysis/profile/profile.h"

#include "base/bisect.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static const char *intern(struct profile *p, struct value v)
{
	return value_is_text(v) ? keyset_key(&p->strings, keyset_add(&p->strings, v.s, v.len, NULL))
				: NULL;
}

uint32_t profile_binary(struct profile *p, struct value dso, struct value build_id,
			struct value image)
{
	const char *key[] = { intern(p, dso), intern(p, build_id) };
	bool added;
	uint32_t number = keyset_add(&p->binary_keys, key, sizeof(key), &added);

	if (added)
		VEC_PUSH(&p->binaries,
			 (struct binary_profile){ .dso = key[0], .build_id = key[1] });
	struct binary_profile *b = &p->binaries.at[number];

	if (value_is_text(image))
		b->image = intern(p, image);
	b->section = p->section;
	return number;
}

struct program *profile_open(struct profile *p, struct binary_profile *b)
{
	if (!b->program || program_info(b->program)->problem)
		b->program = programs_open(p->programs, b->dso, b->build_id, b->image, -1);
	return b->program;
}

static int by_place(const void *left, const void *right)
{
	const struct edge_count *a = left, *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

/* The bits of a place that can differ: OUTSIDE needs only one above those of the others. */
static unsigned bits_of(uint64_t all_places)
{
	return MIN(65 - (unsigned)__builtin_clzll(all_places | 1), 64U);
}

/* A stable pass of a radix sort, by one digit of the place at `offset` in a tally. */
static void sort_by_digit(edge_counts *list, edge_counts *spare, size_t offset, unsigned shift)
{
	size_t next[DIGITS + 1] = { 0 };
	edge_counts from = *list;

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
static void sort_tallies(edge_counts *list)
{
	edge_counts spare = { 0 };
	uint64_t all_places = 0;

	if (list->len < DIGITS) {
		VEC_SORT(list, by_place);
		return;
	}
	VEC_RESERVE(&spare, list->len);
	VEC_EACH(t, list)
		all_places |= (t->from == OUTSIDE ? 0 : t->from) | (t->to == OUTSIDE ? 0 : t->to);
	for (unsigned shift = 0; shift < bits_of(all_places); shift += DIGIT_BITS)
		sort_by_digit(list, &spare, offsetof(struct edge_count, to), shift);
	for (unsigned shift = 0; shift < bits_of(all_places); shift += DIGIT_BITS)
		sort_by_digit(list, &spare, offsetof(struct edge_count, from), shift);
	VEC_FREE(&spare);
}

static int by_name(const void *left, const void *right)
{
	const struct binary_profile *a = left, *b = right;
	int order = strcmp(a->dso, b->dso);

	return order ? order
		     : strcmp(a->build_id ? a->build_id : "", b->build_id ? b->build_id : "");
}

void profile_sort(struct profile *p)
{
	counter_settle(&p->counter);
	for (size_t i = 0; i < p->counter.slot_count; i++) {
		const struct counted *c = &p->counter.slots[i];

		if (!c->used)
			continue;
		struct binary_profile *b = &p->binaries.at[c->binary];

		VEC_PUSH(&b->counts[c->kind], (struct edge_count){ c->from, c->to, c->count });
		if (c->kind == COUNT_BLOCK || c->kind == COUNT_SAMPLE)
			b->rows = add_saturating(b->rows, c->count);
	}
	counter_free(&p->counter);
	VEC_EACH(b, &p->binaries)
		for (size_t kind = 0; kind < COUNT_KINDS; kind++)
			sort_tallies(&b->counts[kind]);
	VEC_SORT(&p->binaries, by_name);
}

size_t edge_counts_search(const edge_counts *list, uint64_t from, uint64_t to)
{
	const struct edge_count wanted = { from, to, 0 };

	return VEC_BISECT(t, list, by_place(t, &wanted) < 0);
}

uint64_t edge_counts_get(const edge_counts *list, uint64_t from, uint64_t to)
{
	size_t i = edge_counts_search(list, from, to);

	return i < list->len && list->at[i].from == from && list->at[i].to == to ? list->at[i].count
										 : 0;
}

void profile_clear(struct profile *p)
{
	VEC_EACH(b, &p->binaries)
		for (size_t kind = 0; kind < COUNT_KINDS; kind++)
			VEC_FREE(&b->counts[kind]);
	VEC_FREE(&p->binaries);
	counter_free(&p->counter);
	keyset_free(&p->binary_keys);
	keyset_free(&p->strings);
	*p = (struct profile){ .programs = p->programs, .section = p->section };
}
