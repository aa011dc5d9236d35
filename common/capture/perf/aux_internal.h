/*
 * Matches AUX records, which name stretches of a buffer's endless stream, with the AUXTRACE
 * payloads that hold its bytes, and yields the fragments. Either may come first.
 */
#ifndef CAPTURE_PERF_AUX_INTERNAL_H
#define CAPTURE_PERF_AUX_INTERNAL_H
#include "capture/perf/meta_internal.h"

/* An AUX record. */
struct aux_record {
	uint64_t start, end; /* in the stream */
	uint64_t time, offset;
	uint32_t flags;
	int32_t last_cpu;
};

struct aux_payload {
	uint64_t start, end;
	uint64_t offset; /* of its first byte, in the capture */
	uint64_t at;	 /* of the same byte, in the reader's file or spill */
	bool spilled, cut;
};

struct aux_buffer {
	int32_t number; /* -1 until a payload or ID_INDEX gives it */
	int32_t cpu, tid;
	VEC(struct aux_payload) payloads; /* in order, and without overlap */
	VEC(struct aux_record) records;	  /* that wait for bytes */
	size_t payloads_done, records_done;
	uint64_t done;	     /* the stream before this has been yielded */
	const char *framing; /* as the last AUX record had it */
};

struct perf_aux {
	struct capture_reader *reader;
	const struct perf_meta *meta;
	VEC(struct aux_buffer) buffers;
	struct keyset names; /* a buffer goes by its number, and by its CPU or thread */
	VEC(uint32_t) named;
	size_t payloads_held, records_held;

	/* For the findings. */
	uint64_t payload_bytes, records, recorded_bytes, raw, framed;
	struct occurrences absent_bytes, truncated;
	bool overwrite;
};

static inline struct perf_aux perf_aux_new(struct capture_reader *reader,
					   const struct perf_meta *meta)
{
	return (struct perf_aux){ .reader = reader, .meta = meta };
}

static inline bool perf_aux_in_snapshot_mode(const struct perf_aux *a)
{
	return a->reader->info.snapshot_mode || a->overwrite;
}

/* Learns the buffers from ID_INDEX, and fills in what the reader's info says of them. */
int perf_aux_describe(struct perf_aux *a, struct error *err);

/* These two give the place of the record's buffer in `buffers`, or -1. */
int perf_aux_parse_record(struct perf_aux *a, const struct perf_record *record,
			  struct aux_record *aux, struct error *err);
int perf_aux_parse_payload(struct perf_aux *a, const struct perf_record *record, bool packed,
			   struct aux_payload *payload, struct error *err);

/*
 * fragments.c. For CoreSight, payloads are kept as they come, and each AUX record yields its bytes.
 * For SPE it is the other way round: records are kept, and each payload is cut up by them.
 */
int perf_aux_keep_payload(struct perf_aux *a, int buffer, struct aux_payload payload,
			  struct error *err);
int perf_aux_yield_record(struct perf_aux *a, int buffer, struct aux_record aux, struct error *err);
void perf_aux_keep_record(struct perf_aux *a, int buffer, struct aux_record aux);
int perf_aux_yield_payload(struct perf_aux *a, int buffer, struct aux_payload payload,
			   struct error *err);
int perf_aux_yield_rest(struct perf_aux *a, struct aux_buffer *b, struct error *err);

/* Yields what is left, and raises the findings. Fails if there was no trace. */
int perf_aux_finish(struct perf_aux *a, struct error *err);
void perf_aux_free(struct perf_aux *a);
#endif
