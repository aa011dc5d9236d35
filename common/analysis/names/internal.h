/* A site is a place in the code. Its names are worked out once, and kept as numbered values. */
#ifndef ANALYSIS_NAMES_INTERNAL_H
#define ANALYSIS_NAMES_INTERNAL_H
#include "analysis/names/names.h"
#include "image/symbols/program.h"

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
	uint64_t sym_off;	    /* or UNKNOWN */
	uint32_t texts[SITE_TEXTS]; /* numbers in `values` */
};

struct names {
	struct programs *programs;
	struct names_options options;

	HASH_MAP(struct site) sites;
	VEC(struct value) values; /* number 0 is the absent value */
	struct keyset texts;	  /* the bytes of the others */
	struct arena scratch;
	VEC(uint32_t) code_of_value; /* in the dictionary that is being made, plus 1 */

	struct keyset stripped;
	struct findings earlier; /* those of earlier stages, in this section */
	bool saw_sums_without_image;
};

/* Call it before each table. If too many sites are kept, it forgets them and all numbers. */
void sites_make_room(struct names *n);
/* The result is valid until the next call. */
const struct site *sites_find(struct names *n, struct program *p, uint64_t off);
/* The number of a symbol's name. */
uint32_t sites_name(struct names *n, const struct symbol *symbol);

static inline uint64_t site_hash(const struct program *p, uint64_t off)
{
	return hash_u64(off ^ (uint64_t)(uintptr_t)p << 24);
}

/* Adds the new fields to a table of data rows. Returns the same as names_add. */
bool names_annotate(struct names *n, struct table *t);
#endif
