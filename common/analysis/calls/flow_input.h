/* Boils flow rows down to legs and stretches. This is the only code that runs for every row. */
#ifndef ANALYSIS_CALLS_FLOW_INPUT_H
#define ANALYSIS_CALLS_FLOW_INPUT_H
#include "analysis/calls/cpu_queues.h"

struct intake;

/* Timestamps are kept for interpolation if `timed`; they give the order in any case. */
struct intake *intake_new(struct blocks *blocks, struct lanes *lanes, bool timed);
void intake_table(struct intake *in, struct table *t);
/* Queues what is in hand, and frees the intake. */
void intake_close(struct intake *in);
#endif
