/*
 * What ran, counted for each binary by the `off` of rows. No format or address base is chosen yet.
 */
#ifndef ANALYSIS_PROFILE_PROFILE_H
#define ANALYSIS_PROFILE_PROFILE_H
#include "analysis/profile/counter.h"

#include "base/hash.h"
#include "image/symbols/program.h"
#include "table/table.h"

/* The end of an edge that lies in another binary. */
#define OUTSIDE UNKNOWN

/* Ranges include their last instruction. Where no `to` is described, it is 0. */
enum count_kind {
	COUNT_BLOCK,	  /* from..to ran, as the decoder cut it */
	COUNT_RANGE,	  /* from..to ran, and no branch before `to` was taken */
	COUNT_EDGE,	  /* the branch at `from` went to `to` */
	COUNT_LOOP,	  /* and it was a direct jump backwards */
	COUNT_MISPREDICT, /* and it was mispredicted */
	COUNT_NOT_TAKEN,  /* of the conditional branch at `from`, so the count may be 0 */
	COUNT_SAMPLE,	  /* SPE sampled the instruction at `from` */
	COUNT_KINDS,
};

struct edge_count {
	uint64_t from, to, count;
};

typedef VEC(struct edge_count) edge_counts;

struct binary_profile {
	const char *dso, *build_id, *image;
	struct program *program;	 /* see profile_open */
	unsigned section;		 /* the last that had rows in it */
	edge_counts counts[COUNT_KINDS]; /* after profile_sort: by `from`, then `to` */
	uint64_t rows;			 /* after profile_sort */
};

/* All zeros but `programs` is empty. */
struct profile {
	struct programs *programs;
	unsigned section;
	VEC(struct binary_profile) binaries;
	uint64_t gaps;
	bool losses, filtered; /* as findings and the capture's options tell */

	struct keyset binary_keys, strings;
	struct counter counter;
};

/* The number of a row's binary, whose `dso` must be text. */
uint32_t profile_binary(struct profile *p, struct value dso, struct value build_id,
			struct value image);

static inline void profile_count(struct profile *p, struct edge_count_key key, uint64_t count)
{
	counter_add(&p->counter, key, count);
}

/* Looks for the binary's file, unless an earlier section has found it. */
struct program *profile_open(struct profile *p, struct binary_profile *b);

/* Fills each binary's tallies, and orders the binaries by name. No counting may follow. */
void profile_sort(struct profile *p);
/* The place of the first tally that is not before (from, to). */
size_t edge_counts_search(const edge_counts *list, uint64_t from, uint64_t to);
/* 0 if there is no such tally. */
uint64_t edge_counts_get(const edge_counts *list, uint64_t from, uint64_t to);

/* Forgets all binaries and counts. */
void profile_clear(struct profile *p);
#endif
