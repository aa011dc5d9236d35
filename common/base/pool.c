#include "base/pool.h"

#include "base/mem.h"

#include <pthread.h>
#include <sched.h>

enum { WORKER_STACK_BYTES = 1 << 20 };

struct slot {
	void *job;
	bool ran;
};

struct worker {
	struct pool *pool;
	pthread_t thread;
};

struct pool {
	struct pool_work work;
	struct worker *workers;
	unsigned started;

	pthread_mutex_t lock;
	pthread_cond_t submitted, turned;
	struct slot *ring;
	size_t ring_size;
	uint64_t oldest, next_to_run, next_free; /* count jobs; the ring wraps them */
	bool finishing, closing;
};

static struct slot *slot_at(const struct pool *pool, uint64_t number)
{
	return &pool->ring[number % pool->ring_size];
}

/* The caller holds the lock. */
static void finish_ready_jobs(struct pool *pool, unsigned worker)
{
	while (!pool->finishing && pool->oldest < pool->next_to_run &&
	       slot_at(pool, pool->oldest)->ran) {
		void *job = slot_at(pool, pool->oldest)->job;

		pool->finishing = true;
		pthread_mutex_unlock(&pool->lock);
		pool->work.finish(job, worker);
		pthread_mutex_lock(&pool->lock);
		pool->finishing = false;
		pool->oldest++;
		pthread_cond_broadcast(&pool->turned);
	}
}

static void *work(void *arg)
{
	struct pool *pool = ((struct worker *)arg)->pool;
	unsigned worker = (unsigned)((struct worker *)arg - pool->workers);

	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (pool->next_to_run == pool->next_free) {
			pthread_cond_wait(&pool->submitted, &pool->lock);
			continue;
		}
		struct slot *slot = slot_at(pool, pool->next_to_run++);

		pthread_mutex_unlock(&pool->lock);
		pool->work.run(slot->job, worker);
		pthread_mutex_lock(&pool->lock);
		slot->ran = true;
		finish_ready_jobs(pool, worker);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

struct pool *pool_new(unsigned workers, struct pool_work what)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));
	pthread_attr_t attributes;

	pool->work = what;
	pool->workers = xcalloc(workers, sizeof(*pool->workers));
	pool->ring_size = workers + 1;
	pool->ring = xcalloc(pool->ring_size, sizeof(*pool->ring));
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->submitted, NULL);
	pthread_cond_init(&pool->turned, NULL);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
	for (; workers > 1 && pool->started < workers; pool->started++) {
		struct worker *w = &pool->workers[pool->started];

		w->pool = pool;
		if (pthread_create(&w->thread, &attributes, work, w))
			break;
	}
	pthread_attr_destroy(&attributes);
	return pool;
}

void pool_free(struct pool *pool)
{
	pool_drain(pool);
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 0; i < pool->started; i++)
		pthread_join(pool->workers[i].thread, NULL);
	free(pool->workers);
	free(pool->ring);
	free(pool);
}

size_t pool_capacity(const struct pool *pool)
{
	return pool->started ? pool->ring_size : 0;
}

void pool_submit(struct pool *pool, void *job)
{
	if (!pool->started) {
		pool->ring->job = job;
		pool->work.run(job, 0);
		pool->work.finish(job, 0);
		return;
	}
	pthread_mutex_lock(&pool->lock);
	while (pool->next_free - pool->oldest == pool->ring_size)
		pthread_cond_wait(&pool->turned, &pool->lock);
	*slot_at(pool, pool->next_free++) = (struct slot){ job, false };
	pthread_cond_signal(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
}

void pool_await_room(struct pool *pool, uint64_t unfinished)
{
	pthread_mutex_lock(&pool->lock);
	while (pool->next_free - pool->oldest > unfinished)
		pthread_cond_wait(&pool->turned, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

void pool_drain(struct pool *pool)
{
	pool_await_room(pool, 0);
}

bool pool_has_turn(struct pool *pool, const void *job)
{
	pthread_mutex_lock(&pool->lock);
	bool has_turn = slot_at(pool, pool->oldest)->job == job;

	pthread_mutex_unlock(&pool->lock);
	return has_turn;
}

void pool_await_turn(struct pool *pool, const void *job)
{
	pthread_mutex_lock(&pool->lock);
	while (slot_at(pool, pool->oldest)->job != job)
		pthread_cond_wait(&pool->turned, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

unsigned pool_cpus(void)
{
	cpu_set_t allowed;

	/* The call fails only on a machine with more CPUs than the set holds. */
	return sched_getaffinity(0, sizeof(allowed), &allowed) ? CPU_SETSIZE
							       : (unsigned)CPU_COUNT(&allowed);
}
