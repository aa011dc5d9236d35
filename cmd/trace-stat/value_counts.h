/* How often each value occurred in each key group: what percentiles and distinct are read from. */
#ifndef TRACE_STAT_VALUE_COUNTS_H
#define TRACE_STAT_VALUE_COUNTS_H
#include "base/hash.h"
#include "base/hash_map.h"
#include "table/value.h"

struct value_count {
	uint64_t code; /* the value's bits, or its number in `texts` */
	uint64_t count;
	uint32_t group;
	enum value_kind kind;
};

/* All zeros is empty. */
struct value_counts {
	HASH_MAP(struct value_count) map;
	struct keyset texts;
};

/* `v` must be present, and `times` not 0. */
void value_counts_add(struct value_counts *t, uint32_t group, struct value v, uint64_t times);
/*
 * Moves the items to the first `map.used` slots, in order of key group and then value. Nothing can
 * be added after it.
 */
void value_counts_sort(struct value_counts *t);
struct value value_counts_value(const struct value_counts *t, const struct value_count *item);
void value_counts_free(struct value_counts *t);
#endif
