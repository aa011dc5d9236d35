/* Turns perf's records about tasks, mappings and scheduling into sideband. */
#ifndef CAPTURE_PERF_SIDEBAND_H
#define CAPTURE_PERF_SIDEBAND_H
#include "capture/perf/meta.h"

bool perf_is_sideband(uint32_t type);

/* Hands the record to the reading's handler. Returns 1 if it is too short for its type. */
int perf_sideband_send(const struct perf_meta *m, const struct perf_record *record,
		       struct error *err);
#endif
