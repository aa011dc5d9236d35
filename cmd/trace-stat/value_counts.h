/* How often each value occurred in each group: what percentiles and distinct are read from. */
#ifndef TRACE_STAT_VALUE_COUNTS_H
#define TRACE_STAT_VALUE_COUNTS_H
#include "base/hash.h"
#include "table/value.h"

struct tally_item {
	uint64_t code; /* the value's bits, or its number in `texts` */
	uint64_t count;
	uint32_t group;
	enum value_kind kind;
};

/* All zeros is empty. */
struct tally {
	struct tally_item *items; /* a hash table, until it is sorted */
	size_t size, used;
	struct keyset texts;
};

/* `v` must be present, and `times` not 0. */
void tally_add(struct tally *t, uint32_t group, struct value v, uint64_t times);
/* Leaves the `used` items in order of group and then value. Nothing can be added after it. */
void tally_sort(struct tally *t);
struct value tally_value(const struct tally *t, const struct tally_item *item);
void tally_free(struct tally *t);
#endif
