#include "cs/flow/target_counts.h"

enum {
	COUNT_SHIFT = TARGET_BLOCK_BITS + TARGET_BRANCH_BITS,
	BLOCKS = BLOCK_CACHE_EDGES_ROOM / 2,
	RECENT_BITS = 13,
	LOG_LEAST = 1 << 17,
};

#define ONCE (UINT64_C(1) << COUNT_SHIFT)
#define HALF_FULL (UINT64_C(1) << 63)

uint32_t target_counts_branch(struct target_counts *t, struct target_branch branch)
{
	return keyset_add(&t->branches, &branch, sizeof(branch), NULL);
}

static uint32_t branch_of(uint64_t item)
{
	return (uint32_t)bits(item, COUNT_SHIFT - 1, TARGET_BLOCK_BITS);
}

/* Puts the log's items in the order of their branches, as sums. Returns where each branch ends. */
static uint32_t *sort_log(const struct target_counts *t, uint64_t *sums)
{
	size_t branches = keyset_count(&t->branches);
	uint32_t *places = xcalloc(branches + 1, sizeof(*places));
	const uint64_t *end = t->log.at + t->log.len;

	for (const uint64_t *item = t->log.at; item < end; item++)
		places[branch_of(*item) + 1]++;
	for (size_t branch = 0; branch < branches; branch++)
		places[branch + 1] += places[branch];
	for (const uint64_t *item = t->log.at; item < end; item++)
		sums[places[branch_of(*item)]++] =
			*item >> COUNT_SHIFT << TARGET_BLOCK_BITS | target_sum_block(*item);
	return places;
}

/* Adds sums to `counts`, and lists at `out` the blocks that had none. Returns the list's end. */
static inline uint64_t *gather(uint64_t *out, uint64_t *counts, const uint64_t *sum,
			       const uint64_t *end)
{
	for (; sum < end; sum++) {
		uint32_t block = target_sum_block(*sum);
		uint64_t before = counts[block / 2];

		counts[block / 2] = before + target_sum_count(*sum);
		*out = block;
		out += !before;
	}
	return out;
}

static void sum_log(struct target_counts *t)
{
	size_t branches = keyset_count(&t->branches), old = t->sums.len;

	while (t->firsts.len <= branches)
		VEC_PUSH(&t->firsts, (uint32_t)old);
	if (!t->log.len)
		return;
	VEC_RESERVE(&t->spare, t->log.len);
	uint32_t *ends = sort_log(t, t->spare.at), *firsts = t->firsts.at;
	uint64_t *counts = t->counts = t->counts ? t->counts : xcalloc(BLOCKS, sizeof(*counts));

	/* The old lists move up, so that the new ones never overtake them. */
	VEC_RESERVE(&t->sums, old + t->log.len);
	const uint64_t *moved =
		memmove(t->sums.at + t->log.len, t->sums.at, old * sizeof(*t->sums.at));
	uint64_t *out = t->sums.at;

	for (size_t branch = 0; branch < branches; branch++) {
		uint64_t *list = out;

		out = gather(out, counts, moved + firsts[branch], moved + firsts[branch + 1]);
		out = gather(out, counts, t->spare.at + (branch ? ends[branch - 1] : 0),
			     t->spare.at + ends[branch]);
		firsts[branch] = (uint32_t)(list - t->sums.at);
		for (; list < out; list++) {
			uint64_t *count = &counts[*list / 2];

			*list |= *count << TARGET_BLOCK_BITS;
			*count = 0;
		}
	}
	t->sums.len = firsts[branches] = (uint32_t)(out - t->sums.at);
	t->log.len = 0;
	free(ends);
}

/* The log grows with the lists, so that the time to sum it stays linear. */
static uint64_t *log_room(struct target_counts *t, size_t count)
{
	if (t->log.len > MAX(t->sums.len + keyset_count(&t->branches), (size_t)LOG_LEAST))
		sum_log(t);
	VEC_RESERVE(&t->log, t->log.len + count + 1);
	return t->log.at + t->log.len;
}

void target_counts_add_items(struct target_counts *t, const uint64_t *items, size_t count)
{
	if (!t->recent)
		t->recent = xcalloc(1 << RECENT_BITS, sizeof(*t->recent));
	uint64_t *out = log_room(t, count), *recent = t->recent;

	/* The host cannot predict what the cache has, so this uses masks. */
	for (const uint64_t *item = items; item < items + count; item++) {
		uint64_t *slot = &recent[*item * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
		uint64_t old = *slot,
			 leaves = -(uint64_t)((old & (HALF_FULL | (ONCE - 1))) != *item);

		*slot = (old ^ ((old ^ *item) & leaves)) + ONCE;
		*out = old;
		out += (old & leaves) != 0;
	}
	t->log.len = (size_t)(out - t->log.at);
}

void target_counts_add(struct target_counts *t, uint32_t branch, uint32_t block, uint64_t count)
{
	for (uint64_t part; count; count -= part) {
		part = MIN(count, UINT64_MAX >> COUNT_SHIFT);
		*log_room(t, 1) = target_counts_item(branch, block) | part << COUNT_SHIFT;
		t->log.len++;
	}
}

void target_counts_sum(struct target_counts *t)
{
	for (size_t i = 0; t->recent && i < 1 << RECENT_BITS; i++) {
		if (t->recent[i])
			VEC_PUSH(&t->log, t->recent[i]);
		t->recent[i] = 0;
	}
	sum_log(t);
	VEC_FREE(&t->log);
	VEC_FREE(&t->spare);
}

void target_counts_free(struct target_counts *t)
{
	keyset_free(&t->branches);
	free(t->recent);
	free(t->counts);
	VEC_FREE(&t->log);
	VEC_FREE(&t->firsts);
	VEC_FREE(&t->sums);
	VEC_FREE(&t->spare);
	*t = (struct target_counts){ 0 };
}
