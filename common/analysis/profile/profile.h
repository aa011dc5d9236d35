/*
 * A profile: how often each block, range, branch and sampled instruction ran, in each binary.
 * Places are the `off` of rows; export/profiles.h turns them into a consumer's addresses.
 *
 * Give it tables with profile_add, and call profile_end_section after each section of the stream.
 * profile_finish then gives the totals.
 */
#ifndef ANALYSIS_PROFILE_PROFILE_H
#define ANALYSIS_PROFILE_PROFILE_H
#include "image/symbols/program.h"
#include "table/table.h"

struct profile;
struct writer;

/* The end of an edge that lies in another binary. */
#define PROFILE_OUTSIDE UNKNOWN

/* What a count is of. Ranges include their last instruction. Where no `to` is named, it is 0. */
enum profile_kind {
	PROFILE_BLOCK,	    /* from..to ran, as one row of the decoder */
	PROFILE_RANGE,	    /* from..to ran, and no branch before `to` was taken */
	PROFILE_EDGE,	    /* the branch at `from` went to `to` */
	PROFILE_LOOP,	    /* such an edge that is a direct jump backwards */
	PROFILE_MISPREDICT, /* such an edge that was mispredicted */
	PROFILE_NOT_TAKEN,  /* the conditional branch at `from` fell through; 0 if always taken */
	PROFILE_SAMPLE,	    /* SPE sampled the instruction at `from` */
	PROFILE_KINDS,
};

struct profile_count {
	uint64_t from, to, count;
};

/* Sorted by `from`, then by `to`. */
typedef VEC(struct profile_count) profile_counts;

struct profile_binary {
	const char *dso, *build_id, *image; /* the last two may be NULL */
	struct program *program;	    /* NULL unless it was chosen; see profile_new */
	uint64_t build;			    /* tells files apart where there is no build ID */
	uint32_t arrival;
	profile_counts counts[PROFILE_KINDS];
	size_t sorted[PROFILE_KINDS]; /* while counting: how many of each are in order already */
	uint64_t rows;
	/* What a count stands for: the greatest common divisor of SPE's periods, or at most 1. */
	uint64_t period;
};

struct profile_totals {
	VEC(struct profile_binary) binaries; /* by path, then by build ID */
	uint64_t gaps;
	bool has_losses;  /* a finding told of lost trace */
	bool is_filtered; /* a filter, strobing or a snapshot left out part of the run */
};

/*
 * Opens in `programs` the binaries that one of the `chosen` names fits, or all if the list is
 * empty. If `programs` is NULL it only counts, and `chosen` may be NULL too.
 */
struct profile *profile_new(struct programs *programs, const struct string_list *chosen);
void profile_free(struct profile *p);

/*
 * Counts `flow`, `spe` and `profile` rows, learns from `capture` and `finding` rows, and ignores
 * the rest. Only a bad `profile` row fails.
 */
int profile_add(struct profile *p, struct table *t, struct error *err);
/* Ends the open ranges. Call it while `programs` still has the files that the capture carried. */
void profile_end_section(struct profile *p);
/* Call it once, after the last row. The result lasts until profile_free. */
const struct profile_totals *profile_finish(struct profile *p);
/* Writes the totals as `profile` rows, which profile_add can sum. */
void profile_write_rows(const struct profile_totals *totals, struct writer *out);

/* A name is a recorded path or its last part, a path on this host, or the start of a build ID. */
bool profile_binary_is_named(const struct profile_binary *b, const char *name);

/* The index of the first count that is not before (from, to). */
size_t profile_counts_search(const profile_counts *list, uint64_t from, uint64_t to);
/* 0 if there is no such count. */
uint64_t profile_counts_get(const profile_counts *list, uint64_t from, uint64_t to);

/* A sum that stops at the greatest count. */
static inline uint64_t profile_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}
#endif
