/*
 * Worker threads whose results come out in the order of submission.
 *
 * Jobs take turns: the oldest that is not finished has the turn, and only it may touch what the
 * jobs share, such as the output.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H
#include "base/util.h"

enum { POOL_WORKERS_MAX = 256 };

struct pool;

/* `worker` numbers the calling thread, from 0. */
struct pool_work {
	void (*run)(void *job, unsigned worker);
	/* After `run`, with the turn, maybe on another worker. The pool then forgets the job. */
	void (*finish)(void *job, unsigned worker);
};

/* With one worker, or if no thread can be started, jobs run inside pool_submit. */
struct pool *pool_new(unsigned workers, struct pool_work what);
/* Finishes all jobs first. */
void pool_free(struct pool *pool);

/* How many jobs may be unfinished when pool_submit returns. */
size_t pool_capacity(const struct pool *pool);

/* Waits while there are too many jobs under way. */
void pool_submit(struct pool *pool, void *job);
/* Waits until at most so many jobs, the newest, are unfinished. */
void pool_await_room(struct pool *pool, uint64_t unfinished);
/* Waits until all jobs are finished. */
void pool_drain(struct pool *pool);

/* For use inside `run` and `finish`. */
bool pool_has_turn(struct pool *pool, const void *job);
void pool_await_turn(struct pool *pool, const void *job);

/* How many CPUs this process may use. */
unsigned pool_cpus(void);
#endif
