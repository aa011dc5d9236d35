/* The process and name of each thread over time, and which thread each CPU ran. */
#ifndef IMAGE_MACHINE_THREADS_H
#define IMAGE_MACHINE_THREADS_H
#include "base/hash.h"
#include "image/machine/address_space.h"
#include "image/machine/machine.h"

/* All zeros is empty. */
struct threads {
	struct keyset tids, cpus, names;
	VEC(struct thread) list;
	VEC(struct schedule) schedules;
};

void threads_free(struct threads *all);

/* These may come in any order. */
void threads_task(struct threads *all, const struct sideband_task *task, struct map_time when);
void threads_switch(struct threads *all, const struct sideband_switch *sched, struct map_time when);
/* A hint, for a thread that no task record describes. */
void threads_belongs(struct threads *all, int32_t tid, int32_t pid);

struct machine_thread threads_find(struct threads *all, int32_t tid, uint64_t time);
struct machine_thread threads_running(struct threads *all, int32_t cpu, uint64_t time);
#endif
