/* A site is a place in the code. Its names are worked out once, and kept as numbered values. */
#ifndef ANALYSIS_NAMES_INTERNAL_H
#define ANALYSIS_NAMES_INTERNAL_H
#include "analysis/names/names.h"
#include "image/symbols/program.h"
#include "table/row_groups.h"

/* A longer range is not cut. No decoder walks so far. */
enum { SPLIT_INSNS_MAX = 1 << 20 };

enum site_text {
	SITE_SYM,
	SITE_FILE,
	SITE_LINE,
	SITE_INLINED,
	SITE_INLINED_AT,
	SITE_SOURCE_TEXT,
	SITE_TEXTS
};

struct site {
	struct program *program; /* NULL in a free slot */
	uint64_t off;
	uint64_t sym_off; /* or UNKNOWN; negative in a part that lies before its function */
	uint32_t texts[SITE_TEXTS]; /* numbers in `values` */
	uint32_t same_for;	    /* so many bytes are known to need no cut; see sites_same_for */
	bool changes_there;
	uint16_t stripped; /* if it has no name for that reason: its file's number, plus 1 */
};

struct names {
	struct programs *programs;
	struct names_options options;

	HASH_MAP(struct site) sites;
	bool rows_are_distinct; /* so keeping a cheap site would cost more than it saves */
	struct keyset member_places;
	VEC(uint32_t) members; /* the number of the name of each */
	struct site latest;
	const struct program_symbol *named; /* the latest, and the number of its name */
	uint32_t name;
	VEC(struct value) values; /* number 0 is the absent value */
	struct keyset texts;	  /* the bytes of the others */
	struct arena scratch;
	struct column_codes code_of_value; /* in the dictionary that is being made, plus 1 */

	struct keyset stripped;
	VEC(uint64_t) nameless; /* rows in each of those */
	uint64_t rows;
	struct findings earlier; /* those of earlier stages, in this section */
	bool saw_sums_without_image;
};

/* Call it before each table. If too many sites are kept, it forgets them and all numbers. */
void sites_make_room(struct names *n);
/* The names at `off`. The result is valid until the next call. */
const struct site *sites_find(struct names *n, struct program *p, uint64_t off);
/*
 * For how many bytes from `off` on the names that ranges are split by stay the same. It is never 0,
 * and may be anything from `wanted` up if they stay that long.
 */
uint32_t sites_same_for(struct names *n, struct program *p, uint64_t off, uint32_t wanted);
/* The number of the name of the member or element at `off`, which lies in a variable. */
uint32_t sites_member(struct names *n, struct program *p, uint64_t off);
/* The number of a symbol's name. */
uint32_t sites_name(struct names *n, const struct program_symbol *symbol);

static inline uint64_t site_hash(const struct program *p, uint64_t off)
{
	return hash_u64(off ^ (uint64_t)(uintptr_t)p << 24);
}

/* Adds the new fields to a table of data rows. It splits none if `out` is NULL. */
enum names_outcome names_annotate(struct names *n, struct table *t, struct writer *out);

struct code_place {
	struct program *program; /* NULL if there is nothing to look up */
	uint64_t off;
};

/* split.c: row groups that agree on the fields of their `place` and on all their pieces have. */
struct row_groups split_row_groups(struct table *t, struct field *const *place, size_t count);
/* Emits one or more tables of the rows' pieces, in order. `places` has one for each of those
 * groups. */
void split_ranges(struct names *n, struct table *t, struct row_groups *groups,
		  const struct code_place *places, void (*emit)(void *arg, struct table *t),
		  void *arg);
#endif
