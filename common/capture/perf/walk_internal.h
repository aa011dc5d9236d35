/*
 * Steps through the records of a perf.data, from a file or a live pipe. It undoes `record -z` and
 * simpleperf's split records, and goes on after damage. A walk may be repeated on a file.
 */
#ifndef CAPTURE_PERF_WALK_INTERNAL_H
#define CAPTURE_PERF_WALK_INTERNAL_H
#include "base/cursor.h"
#include "base/occurrences.h"
#include "capture/internal.h"

enum { PERF_PIPE_HEADER_BYTES = 16 };

enum perf_type {
	PERF_MMAP = 1,
	PERF_LOST = 2,
	PERF_COMM = 3,
	PERF_EXIT = 4,
	PERF_FORK = 7,
	PERF_SAMPLE = 9,
	PERF_MMAP2 = 10,
	PERF_AUX = 11,
	PERF_ITRACE_START = 12,
	PERF_SWITCH = 14,
	PERF_SWITCH_CPU_WIDE = 15,
	PERF_AUX_OUTPUT_HW_ID = 21,
	PERF_HEADER_ATTR = 64,
	PERF_TRACING_DATA = 66,
	PERF_HEADER_BUILD_ID = 67,
	PERF_FINISHED_ROUND = 68,
	PERF_ID_INDEX = 69,
	PERF_AUXTRACE_INFO = 70,
	PERF_AUXTRACE = 71,
	PERF_TIME_CONV = 79,
	PERF_HEADER_FEATURE = 80,
	PERF_COMPRESSED = 81,
	PERF_FINISHED_INIT = 82,
	PERF_COMPRESSED2 = 83,
	SIMPLEPERF_OWN = 32768,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END = 32773,
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body; /* after the header */
	uint64_t offset;    /* in the capture; if it was compressed, that of the outer record */

	/* The bytes that follow an AUXTRACE record: in the spill if live, else in the file. */
	uint64_t payload_at, payload_size;
	bool payload_cut;
};

/* What a walk met on its way. */
struct perf_walk {
	bool compressed;
	uint64_t cut_at; /* the record inside which the bytes ended, or UNKNOWN */
	struct occurrences damaged;
};

/* Returns 0 to go on, -1 to fail the walk, or 1 to end it. */
typedef int perf_visit(void *arg, const struct perf_record *record, struct error *err);

/* Walks bytes [from, to) of the reader's file. `walk` is kept up to date during the visits. */
int perf_walk_file(struct perf_walk *walk, struct capture_reader *r, uint64_t from, uint64_t to,
		   perf_visit *visit, void *arg, struct error *err);
int perf_walk_live(struct perf_walk *walk, struct capture_reader *r, struct input *in,
		   perf_visit *visit, void *arg, struct error *err);
#endif
