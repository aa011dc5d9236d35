/* The tables that both a recipe and the report give. They are defined once, so their numbers agree.
 */
#ifndef ANALYSIS_STAT_QUESTIONS_H
#define ANALYSIS_STAT_QUESTIONS_H
#include "base/util.h"

/* The texts are those of trace-filter and of trace-stat's options. */
struct table_query {
	const char *filter, *having; /* either may be NULL */
	const char *keys;	     /* unless --by gives others */
	const char *aggregates;
	const char *order; /* for samples: it must heed their weights */
	bool by_capture;   /* keep captures apart, whatever the keys */
	bool must_match;   /* it is a failure if the filter leaves nothing */
	bool all_rows;	   /* for a later stage, and so in no order and not cut by -c */
};

/* Over `spe` rows. Each is named for its recipe. */
extern const struct table_query question_top_samples, question_top_latency, question_summary,
	question_mem, question_tlb, question_branches, question_sharing;
/* It lacks its filter, which question_line_filter gives. The caller frees that. */
extern const struct table_query question_sharing_line;
char *question_line_filter(uint64_t address);

/* Over `flow` rows. */
#define PC_SAMPLES "kind == \"pc-sample\""
#define SAMPLED_FUNCTION "sym=sleep ? \"[sleep]\" : sym"
extern const struct table_query question_top_pc_samples;

/* Over `interrupt` rows. */
extern const struct table_query question_interrupts;
#endif
