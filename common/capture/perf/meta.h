/* What a perf.data says about itself: its events, its features and its trace units. */
#ifndef CAPTURE_PERF_META_H
#define CAPTURE_PERF_META_H
#include "base/buf.h"
#include "capture/perf/walk.h"

enum { PERF_PIPE_HEADER_BYTES = 16 };

struct perf_event {
	uint32_t type;
	uint64_t config[5], period, sample_type, flags;
	bool synthesized; /* by perf inject */
};

/* What a sample ID stands for. */
struct perf_id {
	uint32_t event;
	int32_t buffer, cpu, tid; /* from ID_INDEX, else -1 */
};

/* The end of a record that the kernel wrote. */
struct perf_trailer {
	int32_t pid, tid, cpu;
	uint64_t time;
	const struct perf_id *id; /* may be NULL; valid until the next perf_meta_learn */
};

/* Start with all zeros but `reader`. */
struct perf_meta {
	struct capture_reader *reader;
	VEC(struct perf_event) events;
	struct keyset id_keys;
	VEC(struct perf_id) ids;
	struct keyset built_paths;
	VEC(const char *) build_ids;

	bool has_info;
	uint32_t pmu_type;
	uint64_t midr;		/* of the first CPU, or 0 */
	struct buf event_names; /* for messages */
	bool simpleperf, has_branch_lists, has_index, has_id_index;

	/* Places in a file. */
	uint64_t data_from, data_to;
	uint64_t early_from, early_to; /* simpleperf's records that precede the data */
	bool killed;		       /* the header was never completed */
};

/* Reads the header, the events and the features of a file that is not in pipe mode. */
int perf_meta_read_header(struct perf_meta *m, struct error *err);

/* Takes in the record if it is metadata. */
int perf_meta_learn(struct perf_meta *m, const struct perf_record *record, struct error *err);

/* Completes the reading's info. Fails with the reason if the capture holds no Arm trace. */
int perf_meta_conclude(struct perf_meta *m, bool has_samples, struct error *err);

struct perf_trailer perf_meta_trailer(const struct perf_meta *m, const struct perf_record *record);
/* Whether the records of all events have times. */
bool perf_meta_timed(const struct perf_meta *m);
bool perf_meta_is_trace_event(const struct perf_meta *m, uint32_t event);
/* In hex, or NULL. */
const char *perf_meta_build_id(const struct perf_meta *m, const char *path);
/* Raises already-decoded, and fails, if that is why the capture has no trace. */
int perf_meta_check_decoded(struct perf_meta *m, bool has_samples, struct error *err);

void perf_meta_free(struct perf_meta *m);

/* The parts of the above that have files of their own. */
int perf_add_event(struct perf_meta *m, struct cursor attr, struct cursor ids, struct error *err);
void perf_feature_learn(struct perf_meta *m, uint64_t feature, struct cursor bytes);
void perf_build_id_learn(struct perf_meta *m, uint16_t misc, struct cursor body);
int perf_units_learn(struct perf_meta *m, const struct perf_record *info, struct error *err);
#endif
