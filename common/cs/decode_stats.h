/* What a decoder counts as it goes: about each trace source, and about the code. */
#ifndef CS_DECODE_STATS_H
#define CS_DECODE_STATS_H
#include "base/occurrences.h"
#include "cs/flow/code_view.h"

enum loss_kind {
	LOSS_OVERFLOW,
	LOSS_BAD_PACKET,
	LOSS_LATE_SYNC,
	LOSS_NO_SYNC,
	LOSS_UNSUPPORTED,
	LOSS_CRASH,
	LOSS_TIME_STUCK,
	LOSS_KINDS,
};

/* All zeros is empty. Those of `bytes` that the next three do not count were decoded. */
struct decode_stats {
	uint64_t bytes, unsynced, skipped, padding;
	uint64_t syncs, timestamps;
	uint64_t rows;	    /* of every kind */
	uint64_t side_rows; /* of those, all but instructions and stimuli: gaps, exceptions, events
			     */
	uint64_t losses;    /* of those, gaps and packets with an error */
	uint64_t insns;	    /* only for a summary */
	uint64_t first_time, last_time; /* 0 if there is none */
	bool thread_in_trace;
	struct occurrences losses_by_kind[LOSS_KINDS]; /* by capture offset */
};

struct code_use {
	const struct machine_binary *binary; /* NULL if no code of it was used */
	uint64_t ranges;
	struct occurrences implausible; /* ranges, by address */
	struct occurrences misfits;	/* gaps where the trace did not fit the code */
};

/* For `implausible` and `misfits`: keeps the first address in the trace, not the lowest. */
static inline void code_use_doubt(struct occurrences *to, uint64_t count, uint64_t address)
{
	occurrences_add(to, count, to->count ? to->first : address);
}

/* Trace that led into a region whose code cannot be read. */
struct code_miss {
	struct code_region where;
	int el;
	uint64_t lowest, highest;
	struct occurrences hits; /* by capture offset */
};

/* All zeros is empty. */
struct code_stats {
	VEC(struct code_use) uses; /* by the binary's number */
	VEC(struct code_miss) misses;
	struct keyset miss_keys;
};

/* The code of the finding that reports this loss, and the reason of its gap. */
const char *loss_code(enum loss_kind loss);

void decode_stats_add(struct decode_stats *to, const struct decode_stats *more);

struct code_use *code_stats_use(struct code_stats *c, const struct machine_binary *binary);
void code_stats_miss(struct code_stats *c, const struct code_region *where, int el,
		     uint64_t address, uint64_t offset);
/* Adds the uses to `total`, tells the machine of the misses, and empties `c`. */
void code_stats_settle(struct code_stats *c, struct code_stats *total, struct machine *machine);
void code_stats_free(struct code_stats *c);
#endif
