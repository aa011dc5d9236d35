/* What a perf.data says about itself: its events, its features and its trace units. */
#ifndef CAPTURE_PERF_META_INTERNAL_H
#define CAPTURE_PERF_META_INTERNAL_H
#include "capture/perf/walk_internal.h"

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_AUXTRACE = 18,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_BRANCH_LISTS = 133,
	FEATURE_SIMPLEPERF_INIT_MAP = 134,
};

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

struct perf_meta {
	struct capture_reader *reader;
	VEC(struct perf_event) events;
	struct keyset id_keys;
	VEC(struct perf_id) ids;
	struct keyset built_paths;
	VEC(const char *) build_ids;

	bool has_info; /* an AUXTRACE_INFO record was read */
	bool has_samples;
	uint32_t pmu_type;
	uint64_t midr;		/* of the first CPU, or 0 */
	struct buf event_names; /* for messages */
	bool simpleperf, has_branch_lists, has_index, has_id_index;

	/* Places in a file. */
	uint64_t data_from, data_to;
	uint64_t early_from, early_to; /* simpleperf's records that precede the data */
	bool killed;		       /* the header was never completed */
};

static inline struct perf_meta perf_meta_new(struct capture_reader *reader)
{
	return (struct perf_meta){ .reader = reader };
}

int perf_meta_add_event(struct perf_meta *m, struct cursor attr, struct cursor ids,
			struct error *err);
/* Takes in the record if it is metadata. */
int perf_meta_learn(struct perf_meta *m, const struct perf_record *record, struct error *err);

/* Completes the reader's info. Fails with the reason if the capture holds no Arm trace. */
int perf_meta_conclude(struct perf_meta *m, struct error *err);

struct perf_trailer perf_meta_trailer(const struct perf_meta *m, const struct perf_record *record);
/* Whether the records of all events have times. */
bool perf_meta_timed(const struct perf_meta *m);
bool perf_meta_is_trace_event(const struct perf_meta *m, uint32_t event);
/* Raises already-decoded, and fails, if that is why the capture has no trace. */
int perf_meta_check_decoded(struct perf_meta *m, struct error *err);

void perf_meta_free(struct perf_meta *m);

/* header.c: reads the header, the events and the features of a file that is not in pipe mode. */
int perf_header_read(struct perf_meta *m, struct error *err);

/* features.c. A build ID is in hex, or NULL. */
void perf_feature_learn(struct perf_meta *m, uint64_t feature, struct cursor bytes);
void perf_build_id_learn(struct perf_meta *m, uint16_t misc, struct cursor body);
const char *perf_build_id_of(const struct perf_meta *m, const char *path);

/* units.c */
int perf_units_learn(struct perf_meta *m, const struct perf_record *info, struct error *err);
/* A `cpu` of -1 stands for all, and a `midr` of 0 is unknown. */
void perf_units_add_spe(struct capture_reader *r, int32_t cpu, uint64_t midr);

/* sideband.c. Sending returns 1 if the record is too short for its type. */
bool perf_is_sideband(uint32_t type);
int perf_sideband_send(const struct perf_meta *m, const struct perf_record *record,
		       struct error *err);
#endif
