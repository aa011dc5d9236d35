/* Counts `flow` rows, and joins their ranges across branches that were not taken. */
#ifndef ANALYSIS_PROFILE_FLOW_H
#define ANALYSIS_PROFILE_FLOW_H
#include "analysis/profile/profile.h"

struct profile_flow;

struct profile_flow *profile_flow_new(struct profile *profile);
void profile_flow_add(struct profile_flow *f, struct table *t);
/* Ends the ranges that are open, hands all counts to the profile, and frees `f`. */
void profile_flow_finish(struct profile_flow *f);
#endif
