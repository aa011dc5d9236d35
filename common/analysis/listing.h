/* The instructions of a function, each with what trace or samples say of it. */
#ifndef ANALYSIS_LISTING_H
#define ANALYSIS_LISTING_H
#include "base/insn.h"
#include "image/symbols/program.h"
#include "table/table.h"

struct name_search;

enum listing_sum {
	LISTING_COUNT,	/* times that it ran, or samples */
	LISTING_WEIGHT, /* the same, with each sample times its period */
	LISTING_TAKEN,	/* both only for a branch that is conditional */
	LISTING_NOT_TAKEN,
	LISTING_CYCLES, /* those counted at the end of a range go to its last instruction */
	LISTING_LATENCY,
	LISTING_L1_MISSES,
	LISTING_LLC_MISSES,
	LISTING_TLB_MISSES,
	LISTING_MISPREDICTED,
	LISTING_SUMS,
};

struct listed_insn {
	uint64_t off, address; /* the latter is the ELF file's, as are those in `text` */
	const char *text;      /* NULL if the code cannot be read */
	enum isa isa;
	bool is_branch;
	uint64_t sums[LISTING_SUMS];
};

struct listed_function {
	struct program *program;
	const struct program_symbol *symbol;
	VEC(struct listed_insn) insns; /* with its cold parts, by rising `off` */
	uint64_t sums[LISTING_SUMS];

	/* For the listing's own use. */
	uint32_t binary;
	struct arena texts;
};

struct listing_result {
	/* Those that ran, the busiest first; or else all. */
	VEC(struct listed_function *) functions;
	uint64_t weight; /* of all rows */
	bool has_samples, has_spe, has_cycles;
};

/*
 * Lists the functions that `name` finds, or for NULL all that ran. Flow counts by its ranges, or
 * else by its PC samples.
 */
struct listing *listing_new(struct programs *programs, struct name_search *name, bool by_pc_samples,
			    struct error *err);
void listing_free(struct listing *l);

/* Counts `flow` and `spe` rows, and ignores the rest. */
void listing_add(struct listing *l, struct table *t);
/* Call it once, after the last row. The result lasts until listing_free. */
const struct listing_result *listing_finish(struct listing *l);
/* Without a name, the result's functions have no instructions or true sums until this. */
void listing_fill(struct listing *l, struct listed_function *f);
/* And those have no text until this. The caller may remove some of them before. */
void listing_disassemble(struct listing *l, struct listed_function *f);
/* Frees those instructions again. */
void listing_empty(struct listed_function *f);
#endif
