/* Reads what perf and simpleperf record, and repairs the order of its records. */
#ifndef CAPTURE_PERF_PERFDATA_H
#define CAPTURE_PERF_PERFDATA_H
#include "capture/capture_reader.h"

bool perfdata_has_magic(const uint8_t *bytes, size_t len);
/* Whether it starts as `perf record -o -` does. */
bool perfdata_is_pipe_mode(const uint8_t *bytes, size_t len);

/* From the reading's file, in several passes. */
int perfdata_read_file(struct capture_reader *r, struct error *err);
/* Pipe mode in one pass, holding records back for two rounds. */
int perfdata_read_live(struct capture_reader *r, struct input *in, struct error *err);
#endif
