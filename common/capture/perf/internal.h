/* The parts of the reader of perf.data. Each uses only those above it. */
#ifndef CAPTURE_PERF_INTERNAL_H
#define CAPTURE_PERF_INTERNAL_H
#include "base/cursor.h"
#include "base/occurrences.h"
#include "capture/internal.h"

/*
 * walk.c: steps through the records, from a file or a live pipe. It undoes `record -z` and
 * simpleperf's split records, and goes on after damage. A walk may be repeated on a file.
 */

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
	PERF_KSYMBOL = 17,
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

/* The low bits of a record's `misc` tell whose code it is about. */
enum { MISC_MODE = 7, MODE_KERNEL = 1, MODE_GUEST_KERNEL = 4 };

/* The name of the kernel's map, which goes on with the symbol that it starts at. */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"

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

/* meta.c: what a perf.data says about itself: its events, its features and its trace units. */

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_AUXTRACE = 18,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
	FEATURE_SIMPLEPERF_SYMBOLS = 128,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_SYMBOL_MESSAGES = 132,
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

/* A CPU in the metadata of SPE. */
struct perf_spe_cpu {
	int32_t cpu;
	uint64_t midr;
	bool in_first_pmu; /* if not, it has another SPE PMU or none */
};

struct perf_meta {
	struct capture_reader *reader;
	VEC(struct perf_event) events;
	struct keyset id_keys;
	VEC(struct perf_id) ids;
	struct keyset built_paths;
	const char *vmlinux;		 /* the kernel's name in that table, if it is a path */
	struct keyset kernel_ids;	 /* that maps in the kernel have carried */
	VEC(const char *) first_with_id; /* the name of the first map that had each */
	VEC(const char *) build_ids;

	bool has_info; /* an AUXTRACE_INFO record was read */
	struct occurrences samples;
	uint32_t pmu_type;
	VEC(struct perf_spe_cpu) spe_cpus;
	uint64_t midr;			   /* of the first CPU, or 0 */
	struct keyset core_pmus, spe_pmus; /* by name */
	const char *like_first; /* the CPUs that share the first one's core PMU, as in "0-3,8" */
	struct buf event_names; /* for messages */
	bool simpleperf, has_branch_lists, has_index, has_id_index;

	/* Places in a file. */
	uint64_t data_from, data_to;
	uint64_t early_from, early_to;	   /* simpleperf's records that precede the data */
	uint64_t symbols_from, symbols_to; /* its symbol tables */
	bool symbols_are_messages;
	bool killed; /* the header was never completed */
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

/* stored_symbols.c */
int perf_stored_symbols_send(struct perf_meta *m, struct error *err);

/* units.c */
int perf_units_learn(struct perf_meta *m, const struct perf_record *info, struct error *err);
struct perf_aux;
/* The units of SPE depend on the features and the buffers too, so they are made last. */
void perf_units_add_spe(const struct perf_aux *a);

/* sideband.c. Sending returns 1 if the record is too short for its type. */
bool perf_is_sideband(uint32_t type);
int perf_sideband_send(struct perf_meta *m, const struct perf_record *record, struct error *err);

/*
 * aux.c: matches AUX records, which name stretches of a buffer's endless stream, with the AUXTRACE
 * payloads that hold its bytes, and yields the fragments. Either may come first.
 */

enum { PAYLOAD_PADDING = 8 }; /* perf rounds each payload up to this, with zeros */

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
	uint64_t period;     /* of that record's event */

	/* For SPE in snapshot mode. */
	struct aux_payload snapshot; /* the last one */
	uint64_t whole_at;	     /* a position at which a record is known to start */
	uint64_t lap;		     /* a power of two that divides the size of the ring */
};

struct perf_aux {
	struct capture_reader *reader;
	struct perf_meta *meta;
	VEC(struct aux_buffer) buffers;
	struct keyset names; /* a buffer goes by its number, and by its CPU or thread */
	VEC(uint32_t) named;
	size_t payloads_held, records_held;

	/* For the findings. */
	uint64_t payload_bytes, records, recorded_bytes, raw, framed;
	struct occurrences absent_bytes, truncated;
	bool overwrite;
};

static inline struct perf_aux perf_aux_new(struct capture_reader *reader, struct perf_meta *meta)
{
	return (struct perf_aux){ .reader = reader, .meta = meta };
}

static inline bool perf_aux_in_snapshot_mode(const struct perf_aux *a)
{
	return a->reader->info.snapshot_mode || a->overwrite;
}

/* Learns the buffers from ID_INDEX, and fills in what the reader's info says of them. */
int perf_aux_describe(struct perf_aux *a, struct error *err);

bool perf_aux_has_cpu(const struct perf_aux *a, int32_t cpu);

static inline struct store perf_aux_store(struct capture_reader *r, const struct aux_payload *p)
{
	return p->spilled ? store_of_spill(&r->spill) : r->file;
}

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

/* ring.c: SPE in snapshot mode, whose positions start again on each lap of the ring. */

#define RING_MAX (UINT64_C(1) << 48)

/* Whether the payload starts where the last one ended, as each does until the ring wraps. */
bool perf_ring_continues(const struct aux_buffer *b, const struct aux_payload *p);
/* Sets `*size` to how many bytes at the start of the payload an earlier snapshot had. */
int perf_ring_repeated(struct capture_reader *r, struct aux_buffer *b, const struct aux_payload *p,
		       uint64_t *size, struct error *err);
/*
 * Gives the waiting AUX records whose bytes are in the payload their positions in it, and drops
 * those before them. Returns the place in `records` after the last.
 */
size_t perf_ring_place_records(struct perf_aux *a, struct aux_buffer *b,
			       const struct aux_payload *p);

/* Yields what is left, and raises the findings. Fails if there was no trace. */
int perf_aux_finish(struct perf_aux *a, struct error *err);
void perf_aux_free(struct perf_aux *a);

/* order.c: holds records back until their turn, and then sends them on as context or fragments. */

struct perf_order_slot {
	uint64_t key, arrival;
	struct perf_held *held;
};

struct perf_order {
	struct capture_reader *reader;
	struct perf_meta *meta;
	struct perf_aux *aux;
	/* Called before anything is sent, since the metadata must go first. */
	int (*begin)(void *arg, struct error *err);
	void *arg;

	/* Keys are times, or else count rounds. Equal keys keep their order. */
	VEC(struct perf_order_slot) heap;
	uint64_t arrivals;
	size_t held_bytes;
	bool timed;
	uint64_t round;
	uint64_t newest, newest_before_round;
	uint64_t decoded_until; /* the time of the latest fragment that has gone out */

	struct occurrences malformed; /* records that were too short */
};

struct perf_order perf_order_new(struct perf_aux *aux, int (*begin)(void *arg, struct error *err),
				 void *arg);

int perf_order_add_context(struct perf_order *o, const struct perf_record *record,
			   struct error *err);
/* An AUX or AUXTRACE record, once the capture has begun. */
int perf_order_add_trace(struct perf_order *o, const struct perf_record *record, struct error *err);
int perf_order_end_round(struct perf_order *o, struct error *err);
/* Sends all that is held, and starts afresh for another pass over the records. */
int perf_order_flush(struct perf_order *o, struct error *err);
void perf_order_free(struct perf_order *o);
#endif
