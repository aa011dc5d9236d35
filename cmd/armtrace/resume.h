/*
 * Tells whether a kept result is still right.
 *
 * The result's name stands for the question: the job's pipeline, the version, and the settings that
 * steer the search for binaries. The result itself lists every file that the job looked for, found
 * or not (see files/file_log.h), with a stamp from its inode and a digest of its bytes. A file is
 * unchanged if either is the same now; the stamp spares reading it, and the digest forgives
 * `touch`.
 */
#ifndef ARMTRACE_RESUME_H
#define ARMTRACE_RESUME_H
#include "pipeline.h"

struct error;
struct table;
struct writer;

const char *resume_result_name(const struct pipeline *job);

/* Makes the stages that start from now on log their files. Returns the log, or -1. */
int resume_start_log(const char *capture, struct error *err);
/* Writes a row for each file in the log. */
void resume_write_files(struct writer *w, int log, const char *capture, bool resuming);
/* Whether all files in a table of such rows are unchanged. */
bool resume_files_hold(struct table *t);
#endif
