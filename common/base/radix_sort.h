/* Sorts by 64-bit keys in linear time, for lists where qsort would take as long as making them. */
#ifndef BASE_RADIX_SORT_H
#define BASE_RADIX_SORT_H
#include "base/util.h"

struct sort_item {
	uint64_t key, value;
};

/* Items with equal keys keep their order. */
void radix_sort(struct sort_item *items, size_t count);
#endif
