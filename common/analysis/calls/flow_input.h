/* Boils flow rows down to legs and stretches. This is the only code that runs for every row. */
#ifndef ANALYSIS_CALLS_FLOW_INPUT_H
#define ANALYSIS_CALLS_FLOW_INPUT_H
#include "analysis/calls/cpu_queues.h"

struct flow_input;

/* Timestamps are kept for interpolation if `timed`; they give the order in any case. */
struct flow_input *flow_input_new(struct call_blocks *blocks, struct cpu_queues *queues,
				  bool timed);
void flow_input_table(struct flow_input *in, struct table *t);
/* Queues what is in hand, and frees the intake. */
void flow_input_close(struct flow_input *in);
#endif
