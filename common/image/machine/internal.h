/* The inside of a machine, shared by the files that learn, locate and report. */
#ifndef IMAGE_MACHINE_INTERNAL_H
#define IMAGE_MACHINE_INTERNAL_H
#include "image/machine/processes.h"
#include "image/machine/threads.h"
#include "image/search/image.h"

#include <pthread.h>

/* Addresses at which a decoder found no code. */
struct misses {
	uint64_t count;
	uint64_t offset; /* the first in the capture */
	uint64_t lowest, highest;
};

struct known_binary {
	struct binary binary;
	struct image image;
	const struct given_image *given;	 /* if the user placed it */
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
	VEC(struct known_binary *) binaries; /* the given ones, then by key */
	VEC(struct known_binary *) listed;

	struct address_space placed; /* --image FILE@ADDR */
	struct address_space
		unplaced; /* --image ELF, where it was linked: for captures without maps */
	struct keyset dump_cpus;
	VEC(struct address_space) cpu_dumps;
	struct address_space dumps; /* of all cores */
	struct processes processes;
	struct address_space modules, kernel;
	struct address_space kcore; /* made at first need */
	bool is_kcore_mapped;
	bool has_recorded_maps;
	bool is_kernel_hidden;
	bool is_sampled;

	uint32_t records, map_count;
	uint64_t latest_time;
	bool has_missing; /* files that arrive later could change a result */

	struct misses unmapped[LEVEL_COUNT], in_kernel;
	uint64_t decoded; /* or UNKNOWN */
};

/* The place in `binaries`. */
uint32_t machine_binary_for(struct machine *m, const char *dso, const char *build_id);
/* The binary, with its search done. */
struct known_binary *machine_searched(struct machine *m, uint32_t place);

/* Thumb entry points have bit 0 set, and no code starts at such an address. */
static inline bool is_misplaced(const struct known_binary *b)
{
	return b->given && b->given->address != UNKNOWN && b->given->address % 2;
}
#endif
