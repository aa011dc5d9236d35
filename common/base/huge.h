/*
 * Memory for a large hash table. With small pages, nearly each visit to a slot would miss the TLB.
 */
#ifndef BASE_HUGE_H
#define BASE_HUGE_H
#include "base/mem.h"

/* As xcalloc, and for free. The product must be a power of two. */
void *huge_calloc(size_t count, size_t size) NEVER_NULL;
#endif
