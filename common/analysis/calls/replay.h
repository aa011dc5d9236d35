/* Plays a capture's stretches through the stacks of their threads. */
#ifndef ANALYSIS_CALLS_REPLAY_H
#define ANALYSIS_CALLS_REPLAY_H
#include "analysis/calls/cpu_queues.h"
#include "analysis/calls/stack.h"

/* Times are interpolated if the lanes have timestamps; else each thread counts its instructions. */
void replay(struct cpu_queues *queues, struct stacks *all, struct call_sink *sink);
#endif
