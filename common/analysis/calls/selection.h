/*
 * Stands between the replay and a sink, and passes on only some calls. A call's callers always pass
 * with it. Whether a call passes is known only at its end, so the capture is heard twice.
 */
#ifndef ANALYSIS_CALLS_SELECTION_H
#define ANALYSIS_CALLS_SELECTION_H
#include "analysis/calls/calls.h"

/* A call passes if some of it was selected, and it meets these. */
struct call_selection {
	uint64_t min_duration;
	uint64_t last; /* unless 0: it is among this many that ended last in its thread */
	bool clips;    /* cut the calls' times to those of what was selected */
};

/* The sink, which must not ask to hear again, is told each call's `duration` as it is entered. */
struct call_sink *call_selection_open(const struct call_selection *which, struct call_sink *to);
/* Fails if the temporary file did. */
int call_selection_status(const struct call_sink *selection, struct error *err);
#endif
