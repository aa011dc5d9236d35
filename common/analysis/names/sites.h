/* What is known about each place in the code, worked out once and kept as numbered values. */
#ifndef ANALYSIS_NAMES_SITES_H
#define ANALYSIS_NAMES_SITES_H
#include "base/hash.h"
#include "image/symbols/program.h"
#include "table/value.h"

enum site_text {
	SITE_SYM,
	SITE_FILE,
	SITE_LINE,
	SITE_INLINED,
	SITE_INLINED_AT,
	SITE_SOURCE_TEXT,
	SITE_TEXTS
};

/* `texts` are places in `values`, of which 0 is absent. */
struct site {
	struct program *program; /* NULL in a free slot */
	uint64_t off;
	uint64_t sym_off; /* or UNKNOWN */
	uint32_t texts[SITE_TEXTS];
};

/* Set the first three, and leave the rest zero. */
struct sites {
	bool mangled, no_lines;
	const char *source_folder; /* NULL for no source text, "" for no folder */

	struct site *slots; /* a hash table */
	size_t slot_count, count;
	struct keyset texts;
	VEC(struct value) values;
	struct arena scratch;
	struct keyset stripped; /* the files in which a place had no name for that reason */
};

void sites_free(struct sites *sites);
/* Call before each table: it ends all numbers given so far if there are too many. */
void sites_make_room(struct sites *sites);

static inline size_t sites_home(const struct sites *sites, const struct program *p, uint64_t off)
{
	return hash_u64(off ^ (uint64_t)(uintptr_t)p << 24) & (sites->slot_count - 1);
}

/* A large program's sites do not fit the cache, so ask for each some time before it is needed. */
static inline void sites_prefetch(const struct sites *sites, const struct program *p, uint64_t off)
{
	const struct site *home = &sites->slots[sites_home(sites, p, off)];

	__builtin_prefetch(home);
	__builtin_prefetch(&home->texts[SITE_TEXTS - 1]);
}

/* Valid until the next call. */
const struct site *sites_find(struct sites *sites, struct program *p, uint64_t off);
/* The number of a symbol's name. */
uint32_t sites_name(struct sites *sites, const struct symbol *symbol);
#endif
