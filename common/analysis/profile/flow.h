/* Counts `flow` rows, and joins their ranges across branches that were not taken. */
#ifndef ANALYSIS_PROFILE_FLOW_H
#define ANALYSIS_PROFILE_FLOW_H
#include "analysis/profile/profile.h"

struct flow;

struct flow *flow_new(struct profile *profile);
void flow_add(struct flow *f, struct table *t);
/* Ends the ranges that are open, hands all counts to the profile, and frees `f`. */
void flow_finish(struct flow *f);
#endif
