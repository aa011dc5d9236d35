/* How long work tells whoever wants to show its progress. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H
#include "base/util.h"

#include <time.h>

/* Hears how many bytes of `what` are done. `total` may be UNKNOWN. NULL until a tool starts. */
extern void (*progress_listener)(const char *what, uint64_t done, uint64_t total);

static inline void progress_report(const char *what, uint64_t done, uint64_t total)
{
	if (progress_listener)
		progress_listener(what, done, total);
}

/* Seconds on a clock that never steps. */
static inline double progress_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
#endif
