/* Commands as a shell must read them: for -n, and for the jobs that go to other hosts. */
#ifndef ARMTRACE_PRINT_H
#define ARMTRACE_PRINT_H
#include "jobs.h"

const char *shell_word(const char *word);
const char *shell_command(const struct words *words);
const char *shell_pipeline(const struct pipeline *p);
/* What must come before a job on another host: this folder, and these tools. */
const char *shell_remote_prefix(const struct request *r);

/* Prints what would run, split into `jobs` if there are any. Returns the exit status. */
int print_plan(const struct plan *plan, const struct jobs *jobs);
#endif
