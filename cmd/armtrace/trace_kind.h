/* Finds out whether the input is CoreSight or SPE, which chooses the decoder. */
#ifndef ARMTRACE_TRACE_KIND_H
#define ARMTRACE_TRACE_KIND_H
#include "options.h"

#include <sys/types.h>

/* Whether another process could open the file by this name, and read it all once more. */
bool can_reread(const char *file);
/* The same for all of the request's files. False if there are none. */
bool can_reread_all(const struct request *r);

/*
 * Sets the request's kind, or says why not and returns -1. A pipe that has to be looked into
 * becomes standard input, in place of the request's file, and `*feeder` then writes it from its
 * start.
 */
int trace_kind_find(struct request *r, pid_t *feeder);
#endif
