/* What the parts of the SPE decoder share. */
#ifndef SPE_INTERNAL_H
#define SPE_INTERNAL_H
#include "spe/decoder.h"
#include "spe/rows.h"

enum { SCRATCH_BYTES = 64 << 10, SCRATCH_RECORDS = 64 };

/* A fragment that waits its turn. */
struct queued_fragment {
	struct fragment fragment;
	uint64_t unsynced; /* the bytes before its first whole record */
};

/* Room for a reader's bytes and records. Readers that take turns by whole fragments share one. */
struct spe_scratch {
	uint8_t *bytes;
	struct spe_record *records;
	size_t byte_room, record_room;
};

/* The thread that a context ID was seen with most, and by how many votes it leads. */
struct thread_vote {
	int32_t tid;
	int64_t lead;
};

/* What the samples have shown of who owns them: see owners.c. All zeros but `machine` is empty. */
struct spe_owners {
	struct machine *machine;
	uint64_t surveyed; /* records */
	bool host_at_el2;

	/* Context packets, set beside the thread that the other records say was running. */
	bool ids_agree;
	uint64_t named, unnamed; /* those that differ, by whether any record has their ID */
	struct keyset contexts;
	VEC(struct thread_vote) votes;
};

/* The records of one buffer, read from its fragments a batch at a time. */
struct spe_reader {
	uint32_t buffer;
	struct spe_origin origin;
	struct spe_scanner scanner;
	const struct clock *clock;
	struct spe_owners *owners; /* NULL to leave records as they are */

	VEC(struct queued_fragment) queue;
	size_t next;	     /* in the queue */
	uint64_t fetched;    /* of that fragment, after its unsynced bytes */
	struct cursor ahead; /* fetched, but not scanned */
	uint64_t read_by;    /* the time of the fragment that the last batch came from */
	bool in_guest;	     /* the last sample of this fragment was a guest's */
	int32_t vcpu;	     /* the thread that ran it */

	uint64_t bytes, unsynced, rows;
	uint64_t first_time, last_time; /* the least, or UNKNOWN, and the greatest */
};

struct spe_scratch spe_scratch_new(size_t byte_room, size_t record_room);
void spe_scratch_free(struct spe_scratch *scratch);

struct spe_reader *spe_reader_new(uint32_t buffer, struct spe_origin origin,
				  struct spe_layouts *layouts, const struct clock *clock);
/* Queues a fragment. If it may begin inside a record, finds the first whole one. */
int spe_reader_add(struct spe_reader *reader, const struct fragment *f, struct error *err);
/* Whether the newest fragment's first records have timestamps: 1 or 0, or -1 on failure. */
int spe_reader_is_timed(const struct spe_reader *reader, struct error *err);

/* Reads the next records into `scratch`. Returns how many, 0 when the queue is empty, or -1. */
ssize_t spe_reader_read(struct spe_reader *reader, const struct spe_scratch *scratch,
			struct error *err);
void spe_reader_free(struct spe_reader *reader);

/* The work on one capture. */
struct spe_decoder {
	struct capture_sink sink;
	const struct spe_options *options;
	struct writer *out;
	const struct capture_info *info;
	struct clock clock; /* from ticks to the clock of the records */
	struct machine *machine;
	struct spe_owners owners;
	struct spe_layouts *layouts;
	struct spe_rows *rows;

	struct keyset reader_keys;
	VEC(struct spe_reader *) readers;
	struct spe_scratch scratch;
	bool merging; /* fragments wait in their readers until the capture ends */
	struct shard shard;
	/* These wait for the capture's end if it has another clock, and else for spe_probe. */
	VEC(struct fragment) waiting;
	struct spe_evidence *evidence;
	bool lacks_build_ids;
	uint64_t probed; /* bytes */
	bool untimed_context;
	uint64_t horizon; /* no record or sample so far is later */

	uint64_t fragments, packets;
	struct occurrences collisions, truncations, partials; /* of fragments */
	struct occurrences backwards, bad_packets;
};

/* The core of a CPU. For -1, the core of all, if they are alike. NULL if it is not known. */
const struct spe_core *spe_core_of_cpu(const struct spe_decoder *d, int32_t cpu);
/* A unit's MIDR, or UNKNOWN. */
uint64_t spe_unit_midr(const struct capture_unit *unit);

/* The reader of a fragment's buffer. */
struct spe_reader *spe_reader_of(struct spe_decoder *d, const struct fragment *f,
				 struct error *err);

/* Notes a binary that has no build ID. */
void spe_probe_learn(struct spe_decoder *d, const struct sideband *s);
/* Tests the files of such binaries against the samples in `waiting`. */
int spe_probe(struct spe_decoder *d, struct error *err);

/* The last timestamp in a fragment, or UNKNOWN. It uses the decoder's scratch. */
int spe_last_ticks(struct spe_decoder *d, const struct fragment *f, uint64_t *ticks,
		   struct error *err);

/* Moves `clock` onto that of the records, by the fragments in `waiting`, or makes it unknown. */
int spe_fit_clock(struct spe_decoder *d, struct error *err);

/* Learns from a fragment before it is decoded. Every shard does so for all, and so they agree. */
int spe_owners_survey(struct spe_decoder *d, const struct spe_reader *reader,
		      const struct fragment *f, struct error *err);
/* Whether the recorder ran in a PID namespace, whose IDs are not those of the context packets. */
static inline bool spe_owners_in_namespace(const struct spe_owners *o)
{
	return !o->ids_agree && o->unnamed && o->unnamed >= o->named;
}
/* Gives a batch the recorder's thread IDs, and marks the samples of guests and outsiders. */
void spe_owners_mark(struct spe_reader *reader, struct spe_record *records, size_t count);
void spe_owners_free(struct spe_owners *o);

/* Makes rows, in time order, of all that waits in the readers. There must be at least one. */
int spe_merge(struct spe_decoder *d, struct error *err);

/* Writes a `packet` row for each packet of the fragment. */
int spe_list_packets(struct spe_decoder *d, const struct fragment *f, const struct spe_core *core,
		     struct error *err);

/* Raises the findings about the capture, once all rows are flushed. */
void spe_diagnose(const struct spe_decoder *d, struct findings *findings);
#endif
