/* --time, --pid, --tid, --comm, --where and --in, as an expression and as stages. */
#ifndef ARMTRACE_NARROWING_H
#define ARMTRACE_NARROWING_H
#include "base/mem.h"

struct plan;

struct narrowing {
	const char *time, *where, *inside;
	struct string_list pids, tids, comms;

	const char *test; /* all but `inside` as one expression, or NULL */
	uint64_t from;	  /* the start of `time` in nanoseconds, or 0 */
};

/* Sets `test` and `from`. Exits on bad usage. */
void narrowing_settle(struct narrowing *n);

/* Starts the work with stages that drop the other rows. */
void narrow_rows(struct plan *plan);
/* Or for a stage that has --where and --in: adds what those need, then that stage, and returns it.
 */
struct words *narrow_in_stage(struct plan *plan, const char *const *command);
#endif
