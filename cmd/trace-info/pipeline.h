/* Runs other armtrace tools, joined by pipes, with no shell between. */
#ifndef TRACE_INFO_PIPELINE_H
#define TRACE_INFO_PIPELINE_H
#include "capture_summary.h"
#include "files/input.h"

enum { STAGES_MAX = 3 };

/* Zero it, and fill the first `count` stages with their words. */
struct pipeline {
	word_list stages[STAGES_MAX];
	size_t count;

	pid_t pids[STAGES_MAX];
	int complaints; /* a temporary file that takes their stderr */
	struct input *output;
};

/* The first stage reads the descriptor `in`. Call pipeline_finish even if this fails. */
int pipeline_start(struct pipeline *p, int in, struct error *err);

/*
 * Waits for the stages and frees all. Most failures travel in the stream. For one that cannot, such
 * as bad usage or a signal, it fills `err` and returns the exit status to give. Else it returns 0.
 */
int pipeline_finish(struct pipeline *p, struct error *err);
#endif
