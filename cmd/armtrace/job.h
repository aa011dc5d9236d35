/*
 * One job, and its result. A result is a stream: a first section says how the job ended and which
 * files it used, and the output of its last stage follows. So all of it can come through ssh.
 */
#ifndef ARMTRACE_JOB_H
#define ARMTRACE_JOB_H
#include "plan.h"

struct writer;

/* Runs the job in this process, and writes its result to standard output. Returns 0 if it could. */
int job_run(const struct plan *plan, const struct share *share);

/* The shell command that does the same on another host. */
const char *job_remote_command(const struct request *r, const struct share *share);
/* Whether such a command started this program; if so, sets `share`. */
bool job_is_ours(const struct request *r, struct share *share);

/*
 * The exit status of the job that wrote the file. A file that is cut or missing is a failure. Sets
 * `*has_rows` if its output has any data.
 */
int job_result_status(const char *path, bool *has_rows);
/* Whether it succeeded, and would give the same now. */
bool job_result_holds(const char *path);
/* Copies as much of the output as there is, with any failure left out. */
void job_result_copy(const char *path, struct writer *to);
#endif
