/* A bound on how far packed input may grow, so that a small file cannot fill a disk. */
#ifndef FILES_EXPANSION_H
#define FILES_EXPANSION_H
#include "base/error.h"

/* One count serves all the layers of an input, or their ratios would multiply. */
struct expansion {
	uint64_t packed; /* bytes that came from outside */
	uint64_t unpacked;
};

/* Counts unpacked bytes, and fails once they pass the limit. With NULL there is no limit. */
int expansion_add(struct expansion *e, uint64_t bytes, struct error *err);
#endif
