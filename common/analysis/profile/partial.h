/* A profile as `profile` rows, for --partial and --merge. */
#ifndef ANALYSIS_PROFILE_PARTIAL_H
#define ANALYSIS_PROFILE_PARTIAL_H
#include "analysis/profile/profile.h"

#include "stream/writer.h"

/* Writes all counts, and leaves the profile empty. */
void profile_write_rows(struct profile *p, struct writer *out);
int profile_read_rows(struct profile *p, struct table *t, struct error *err);
#endif
