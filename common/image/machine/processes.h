/* The maps of every process, through fork and exec. */
#ifndef IMAGE_MACHINE_PROCESSES_H
#define IMAGE_MACHINE_PROCESSES_H
#include "base/hash.h"
#include "image/machine/address_space.h"

/* All zeros is empty. */
struct processes {
	struct keyset pids;
	VEC(struct process) list;
	struct address_space
		pooled; /* made for the first question without a pid; `order` is the process */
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
#endif
