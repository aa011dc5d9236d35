/*
 * A recipe fills in the middle of a plan, and the pipelines are made from that:
 *
 *	whole:   decoder | work | trace-fmt
 *	as jobs: decoder | work --partial  -+
 *	         decoder | work --partial  -+-  merge | trace-fmt
 *	a pair:  decoder | work  -+
 *	         decoder | work  -+-  compare | trace-fmt
 */
#ifndef ARMTRACE_PLAN_H
#define ARMTRACE_PLAN_H
#include "options.h"

struct plan {
	const struct request *request;
	enum {
		DECODE_ORDERED,
		DECODE_UNORDERED, /* the work only counts, so rows may come in any order */
		DECODE_PACKETS,
		DECODE_NOTHING, /* the first stage of the work reads the captures */
	} decoding;
	const char *less_flow; /* an option with which cs-decode sends only what the work needs */
	const char *sample_fields; /* those of spe-decode that the work reads; NULL for all */
	uint64_t skip_before;	   /* the work needs no trace from before this time */
	bool needs_whole_flow;	   /* the narrowing follows stacks */
	bool lists_insns;
	bool wants_account;	    /* of how much decoded */
	bool needs_no_instructions; /* it is about ITM and STM alone */
	struct pipeline work;
	/* For each of its stages, any option that is right only for one that sees all rows. */
	const char *unless_shared[PIPELINE_STAGES_MAX];
	const char *shown_fields; /* for trace-fmt; NULL for all */
	struct words merge;	  /* empty if the last stage of the work has no --partial */
	struct words compare;	  /* empty unless the recipe takes a pair of captures */
	enum {
		ENDS_IN_ROWS, /* trace-fmt follows */
		ENDS_IN_TEXT,
		ENDS_IN_FILES, /* the last stage takes -o itself */
	} ending;
};

/* One job's part of the input. */
struct share {
	const char *file;
	unsigned shard, shards; /* from 1; 1 of 1 is the whole file */
	bool one_of_many;	/* there are other files, so its rows must name their capture */
};

void plan_init(struct plan *plan, const struct request *r);
/* Adds a filter that fails the run if it leaves no row. The advice may be NULL. */
void plan_add_required(struct plan *plan, const char *test, const char *advice);
/* Whether the whole run may fail for a lack of rows, which no single job can tell. */
bool plan_requires_rows(const struct plan *plan);

struct pipeline plan_whole(const struct plan *plan);
struct pipeline plan_share(const struct plan *plan, const struct share *share);
struct pipeline plan_merge(const struct plan *plan);
/* Decodes the share's whole file, but only up to its first usable row. Fails if there is none. */
struct pipeline plan_probe(const struct plan *plan, const struct share *share);
/* Decodes the files, or the first of a pair, up to a row that passes the test. Fails if none does.
 */
struct pipeline plan_search(const struct plan *plan, const char *test);

/* The file that the last stage's standard output must go to, or NULL. */
const char *plan_redirection(const struct plan *plan);
#endif
