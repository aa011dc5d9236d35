/* What listing_places.c counts, and listing.c gives to instructions. */
#ifndef ANALYSIS_LISTING_INTERNAL_H
#define ANALYSIS_LISTING_INTERNAL_H
#include "analysis/listing.h"

/* A range or a sampled instruction. It has no padding, and all zeros is none. */
struct place_key {
	uint64_t off;
	uint32_t size;
	uint32_t binary : 30, is_conditional : 1, is_taken : 1;
};

/* Nearly every row needs only `count`, so that lies with the key and the rest apart. */
struct listed_place {
	struct place_key key;
	uint64_t count;
	uint64_t *sums; /* the other LISTING_SUMS; NULL while all its rows were plain ranges */
};

struct listed_binary {
	struct program *program;
	size_t first, end; /* its functions in the result, if a name chose them */
	uint64_t longest;  /* of its places, in bytes */
};

struct listing {
	struct programs *programs;
	struct name_search *name;
	struct disasm *disasm;
	bool by_pc_samples;
	struct keyset strings, binary_keys;
	VEC(struct listed_binary) binaries;
	HASH_MAP(struct listed_place) counted;
	VEC(struct listed_place) places; /* the same at the end, in order */
	struct arena sums;
	struct listing_result result;
};

/* The number of the program's binary. A new one adds the functions that the name finds in it. */
uint32_t listing_binary(struct listing *l, struct program *p);
/* Moves the places from `counted` to `places`. */
void listing_order_places(struct listing *l);
void listing_place_sums(const struct listed_place *place, uint64_t sums[LISTING_SUMS]);
#endif
