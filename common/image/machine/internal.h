/* The inside of a machine, shared by the files that learn, locate and report. */
#ifndef IMAGE_MACHINE_INTERNAL_H
#define IMAGE_MACHINE_INTERNAL_H
#include "base/occurrences.h"
#include "image/machine/address_space_internal.h"
#include "image/machine/machine.h"
#include "image/search/image.h"

#include <pthread.h>

/* The maps of every process, through fork and exec. All zeros is empty. */
struct processes {
	struct keyset pids;
	VEC(struct process) list;
	/* The maps of all processes, for lookups without a pid. Their `order` is the process. */
	struct address_space pooled;
	bool is_pooled;
};

void processes_free(struct processes *all);

/* These may come in any order. */
void processes_map(struct processes *all, int32_t pid, struct map map);
void processes_fork(struct processes *all, int32_t pid, int32_t parent, struct map_time when);
void processes_exec(struct processes *all, int32_t pid, struct map_time when);

enum lookup {
	LOOKUP_CODE,	  /* executable maps, even those from the other side of an exec */
	LOOKUP_LIVE_CODE, /* executable maps since the last exec */
	LOOKUP_DATA,	  /* any map since the last exec */
};

/* The map at an address, or NULL. For an unknown pid, only one that all processes agree on. */
const struct map *processes_find(struct processes *all, int32_t pid, uint64_t address,
				 uint64_t time, enum lookup lookup, struct extent *e);

/* Each thread's process and name over time, and which thread each CPU ran. All zeros is empty. */
struct threads {
	struct keyset tids, cpus, names;
	VEC(struct thread) list;
	VEC(struct schedule) schedules;
};

void threads_free(struct threads *all);

/* These may come in any order. */
void threads_task(struct threads *all, const struct sideband_task *task, struct map_time when);
void threads_switch(struct threads *all, const struct sideband_switch *sched, struct map_time when);
/* Notes a thread's process, in case no task record describes the thread. */
void threads_belongs(struct threads *all, int32_t tid, int32_t pid);

struct machine_thread threads_find(struct threads *all, int32_t tid, uint64_t time);
struct machine_thread threads_running(struct threads *all, int32_t cpu, uint64_t time);

/* Addresses at which a decoder found no code. */
struct misses {
	struct occurrences hits;
	uint64_t lowest, highest;
};

struct known_binary {
	struct machine_binary binary;
	struct image image;
	const struct given_image *given;	 /* if it is an --image */
	const struct known_binary *overruled_by; /* a map that shows the user's file to be wrong */
	bool is_searched, is_listed, was_read;
	struct misses misses;
};

enum { LEVEL_UNKNOWN = 4, LEVEL_COUNT };

struct machine {
	pthread_mutex_t lock;
	struct finder finder;
	struct threads threads;
	struct keyset binary_keys;
	VEC(struct known_binary *) binaries; /* each --image, then by `binary_keys` */
	VEC(struct known_binary *) listed;   /* by binary.number */

	struct address_space placed;   /* --image FILE@ADDR */
	struct address_space unplaced; /* --image ELF, at its link address */
	struct keyset dump_cpus;
	VEC(struct address_space) cpu_dumps;
	struct address_space dumps; /* of all CPUs */
	struct processes processes;
	struct address_space ksymbols; /* a map without `exec` ends those before it */
	struct address_space modules, kernel;
	struct address_space kcore; /* made at first need */
	bool is_kcore_mapped;
	bool has_recorded_maps;
	bool is_kernel_hidden;
	bool is_sampled;

	uint32_t records, map_count;
	uint64_t latest_time;
	bool has_missing; /* files that arrive later could change a result */

	struct misses unmapped[LEVEL_COUNT], in_kernel, in_guest;
	uint64_t decoded; /* or UNKNOWN */
};

static inline void machine_unlock(pthread_mutex_t **lock)
{
	pthread_mutex_unlock(*lock);
}

/* Holds the machine's lock until the function returns. */
#define MACHINE_LOCK(m) \
	__attribute__((cleanup(machine_unlock), unused)) pthread_mutex_t *held = &(m)->lock; \
	pthread_mutex_lock(held)

/* The binary's index in `binaries`, to which it is added if it is new. */
uint32_t machine_binary_for(struct machine *m, const char *dso, const char *build_id);
/* The same for a process's generated code, of which the user has placed a dump. */
uint32_t machine_binary_for_dump(struct machine *m, const struct given_image *dump, int32_t pid);
/* The binary at that index. The first call searches for its file. */
struct known_binary *machine_searched(struct machine *m, uint32_t place);

/* Thumb entry points have bit 0 set, and no code starts at such an address. */
static inline bool is_misplaced(const struct known_binary *b)
{
	return b->given && b->given->address != UNKNOWN && b->given->address % 2;
}
#endif
