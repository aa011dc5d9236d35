/* Line, function and branch coverage, as an lcov tracefile. */
#ifndef EXPORT_LCOV_H
#define EXPORT_LCOV_H
#include "analysis/profile/profile.h"

/*
 * Appends a record for each source file in the binary's line table, and returns how many lines
 * they hold. `prefixes` are OLD=NEW rewrites of paths, of which the first that fits applies.
 */
size_t lcov_write(const struct binary_profile *b, const struct string_list *prefixes,
		  struct buf *out);
#endif
