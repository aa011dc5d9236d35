/* A recipe split into jobs, which run here or on other hosts, and whose results are merged. */
#ifndef ARMTRACE_JOBS_H
#define ARMTRACE_JOBS_H
#include "plan.h"

struct job {
	struct share share;
	const char *result, *messages; /* its two files */
	bool is_due;		       /* it has no result that can be used */
	int status;
};

/* The shards of each file in turn. */
struct jobs {
	struct job *at;
	size_t len, cap;
};

/* Exits if the options ask for jobs that the input does not allow. */
void jobs_check_usage(const struct request *r);
/* No jobs, if the plan is to run whole. Free them with VEC_FREE. */
struct jobs jobs_split(const struct plan *plan);
/* The start of a command of GNU parallel that runs jobs as asked. */
struct words jobs_parallel(const struct request *r);
/* Writes the merged result to `out`, and returns the exit status. */
int jobs_run(const struct plan *plan, struct jobs *jobs, int out);
#endif
