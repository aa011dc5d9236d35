/* What the files of the profile formats share. */
#ifndef EXPORT_PROFILES_INTERNAL_H
#define EXPORT_PROFILES_INTERNAL_H
#include "export/profiles.h"

/* One binary on its way out. */
struct profile_export {
	const struct profile_request *request;
	const struct profile_binary *binary;
	const struct program_info *info;
	const profile_counts *ranges; /* joined or not, as was asked */
	uint64_t origin;	      /* the address that is written as 0 */
};

struct profile_export profile_export_of(const struct profile_request *r,
					const struct profile_binary *b);
/* The address to write for an `off`, or PROFILE_OUTSIDE. */
uint64_t profile_address(const struct profile_export *e, uint64_t off);

/* Lines that go out under their number, as AutoFDO and LLVM want them. All zeros is empty. */
struct profile_lines {
	struct buf text;
	size_t count;
};

/* Adds FROM, `between`, TO, a colon and the count. */
void profile_lines_add(struct profile_lines *lines, uint64_t from, const char *between, uint64_t to,
		       uint64_t count);
void profile_lines_add_ranges(struct profile_lines *lines, const struct profile_export *e);
/* Moves the lines to `out`, and returns their number. */
size_t profile_lines_put(struct profile_lines *lines, struct buf *out);

/* The `check` of a format whose consumer maps addresses to lines. */
const char *profile_check_lines(const struct profile_binary *b, struct findings *findings);
#endif
