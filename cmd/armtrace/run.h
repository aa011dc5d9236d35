/* Runs the stages of a pipeline, with no shell, and gives one exit status for all. */
#ifndef ARMTRACE_RUN_H
#define ARMTRACE_RUN_H
#include "pipeline.h"

#include <sys/types.h>

struct run_files {
	int in, out, messages;
	pid_t feeder; /* a child of ours that writes to `in`, or 0 */
	int side;     /* becomes PIPELINE_SIDE_FD; or -1 */
};

/* Standard input, output and error. */
struct run_files run_standard_files(void);

/* Returns the stage's process, or -1 with errno set if its program cannot be run. */
pid_t run_stage(const struct words *command, struct run_files files);

/*
 * A stage prints its own failure, and keeps quiet about those of others. This prints what no stage
 * can: that one did not start, or was killed. It ends the feeder.
 */
int run_pipeline(const struct pipeline *p, struct run_files files);
#endif
