/* The inside of a profile, shared by the files that count each type of row. */
#ifndef ANALYSIS_PROFILE_INTERNAL_H
#define ANALYSIS_PROFILE_INTERNAL_H
#include "analysis/profile/profile.h"

enum { COUNT_QUEUE = 16 };

struct count_slot {
	uint64_t from, to, count;
	uint32_t binary;
	uint16_t kind;
	bool used;
};

struct profile {
	struct programs *programs;
	const struct string_list *chosen;
	struct profile_totals totals; /* until profile_finish, binaries are in order of arrival */
	VEC(bool) in_section;	      /* for each binary: it has rows in the current section */
	uint64_t capture_period; /* of the latest capture if it is SPE, for rows that have none */
	struct keyset binary_keys, strings;
	struct profile_flow *flow; /* NULL until the section has flow rows */

	/*
	 * The latest counts; the rest are in the binaries' lists. Most slots are not in the cache,
	 * so each addition waits in a short queue while its slot is prefetched.
	 */
	HASH_MAP(struct count_slot) counts;
	struct count_slot queue[COUNT_QUEUE];
	size_t queued; /* ever */
};

/* The number of a row's binary, whose `dso` must be text. */
uint32_t profile_binary_number(struct profile *p, struct value dso, struct value build_id,
			       struct value image);

typedef void profile_counter(struct profile *p, uint32_t binary, enum profile_kind kind,
			     uint64_t from, uint64_t to, uint64_t count);
/* For places that may come again and again. */
profile_counter profile_add_count;
/*
 * How many operations `count` samples with this `period` field stand for. Those are what is summed,
 * and profile_gather_counts divides them by the binary's period.
 */
uint64_t profile_weigh(struct profile *p, uint32_t binary, uint64_t count, struct value period);
/* Moves all counts from the hash map to their binaries, and sorts them. */
void profile_gather_counts(struct profile *p);

/* For counts that are mostly distinct. It is quickest if they come in order. */
void profile_append_counts(struct profile *p, uint32_t binary, enum profile_kind kind,
			   const struct profile_count *counts, size_t count);

static inline void profile_append_count(struct profile *p, uint32_t binary, enum profile_kind kind,
					uint64_t from, uint64_t to, uint64_t count)
{
	profile_append_counts(p, binary, kind, &(struct profile_count){ from, to, count }, 1);
}

/* Counts the `edge` and `arrival` rows of a flow table. Returns whether it has no others. */
bool profile_add_edges(struct profile *p, struct table *t);
void profile_add_flow(struct profile *p, struct table *t);
/* Ends the open ranges, adds all that `flow` still holds to the counts, and frees it. */
void profile_end_flow(struct profile *p);
void profile_add_samples(struct profile *p, struct table *t);
int profile_add_partial(struct profile *p, struct table *t, struct error *err);
#endif
