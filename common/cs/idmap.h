/*
 * Which CPU a CoreSight trace ID belongs to in a perf recording. An ID is unique only within its
 * sink. The kernel tells in HW_ID records; where there are none, the header's IDs hold.
 */
#ifndef CS_IDMAP_H
#define CS_IDMAP_H
#include "base/finding.h"

/* How to read HW_ID records of minor version 1. */
enum idmap_layout { IDMAP_DETECT, IDMAP_SINK, IDMAP_CPU_LIST };
#define IDMAP_LAYOUT_NAMES "auto|sink|cpu-list"

struct idmap;

struct idmap *idmap_new(enum idmap_layout layout);
void idmap_free(struct idmap *map);

void idmap_add_header_id(struct idmap *map, int32_t cpu, unsigned id);
/* Returns false for a major version that is not known. Records may repeat, and come at any time. */
bool idmap_add_hw_id(struct idmap *map, int32_t cpu, uint64_t value, uint64_t offset);

/* The CPUs that may have written an ID: none, one, or several that cannot be told apart. */
struct idmap_owners {
	const int32_t *cpus; /* valid until the next call */
	size_t count;
};

/* For an ID in the sink that `sink_cpu` uses, which is -1 if that is not known. */
struct idmap_owners idmap_owners(struct idmap *map, int32_t sink_cpu, unsigned id);
/* The sink's hash, or the lowest CPU on it; UNKNOWN if the records do not tell sinks apart. */
uint64_t idmap_sink(struct idmap *map, int32_t cpu);
/* The CPU's own ID, or -1. */
int idmap_id(struct idmap *map, int32_t cpu);

/* Raises hw-id-layout, and the note that IDs repeat between sinks. */
void idmap_report(struct idmap *map, struct findings *findings);
/* Whether the IDs come from the header alone. */
bool idmap_is_legacy(const struct idmap *map);
#endif
