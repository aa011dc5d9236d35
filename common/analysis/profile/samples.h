/* Counts `spe` rows. */
#ifndef ANALYSIS_PROFILE_SAMPLES_H
#define ANALYSIS_PROFILE_SAMPLES_H
#include "analysis/profile/profile.h"

void samples_add(struct profile *p, struct table *t);
#endif
