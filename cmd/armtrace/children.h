/* Child processes, none of which outlives this one, however it ends. */
#ifndef ARMTRACE_CHILDREN_H
#define ARMTRACE_CHILDREN_H
#include <sys/types.h>

/* As fork() and pipe(), with close-on-exec. A failure of either ends the run. */
pid_t children_fork(void);
void children_pipe(int ends[2]);

/*
 * Waits for one of the processes to end, sets its place in `pids` to 0, and returns that place.
 * Places that hold 0 are skipped; returns `count` if all do.
 */
size_t children_wait(pid_t *pids, size_t count, int *wait_status);
/* Waits for one child, whatever signals come, and returns its wait status. */
int children_await(pid_t pid);
/* Ends a child, unless it has ended by itself, and returns its wait status. */
int children_end(pid_t pid);

/*
 * From here on, a signal that ends the program takes effect only in children_wait, which first ends
 * all children and calls `clean_up`, or at the release. With NULL, an earlier `clean_up` stays.
 */
void children_hold_signals(void (*clean_up)(void));
void children_release_signals(void);
#endif
