/* How often something happened, and where it first did: what a finding is raised with. */
#ifndef BASE_OCCURRENCES_H
#define BASE_OCCURRENCES_H
#include "base/util.h"

/* All zeros is none. */
struct occurrences {
	uint64_t count;
	uint64_t first; /* the least offset in the capture, or address, if there are any */
};

static inline void occurrences_add(struct occurrences *to, uint64_t count, uint64_t where)
{
	if (count && (!to->count || where < to->first))
		to->first = where;
	to->count += count;
}
#endif
