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

/* The records of one buffer, read from its fragments a batch at a time. */
struct spe_reader {
	uint32_t buffer;
	struct spe_origin origin;
	struct spe_scanner scanner;
	const struct clock *clock;

	VEC(struct queued_fragment) queue;
	size_t next;	     /* in the queue */
	uint64_t fetched;    /* of that fragment, after its unsynced bytes */
	struct cursor ahead; /* fetched, but not scanned */
	uint64_t known_end;  /* the position at which the last announced snapshot ended */

	uint64_t bytes, unsynced, rows;
	uint64_t first_time, last_time; /* the least, or UNKNOWN, and the greatest */
};

struct spe_scratch spe_scratch_new(size_t byte_room, size_t record_room);
void spe_scratch_free(struct spe_scratch *scratch);

struct spe_reader *spe_reader_new(uint32_t buffer, struct spe_origin origin,
				  struct spe_layouts *layouts, const struct clock *clock);
/* Queues a fragment. If it may begin inside a record, finds the first whole one. */
int spe_reader_add(struct spe_reader *reader, const struct fragment *f, bool may_be_cut,
		   struct error *err);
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
	struct machine *machine;
	struct spe_layouts *layouts;
	struct spe_rows *rows;

	struct keyset reader_keys;
	VEC(struct spe_reader *) readers;
	struct spe_scratch scratch;
	bool merging; /* fragments wait in their readers until the capture ends */
	struct shard shard;

	uint64_t fragments, packets;
	struct occurrences collisions, truncations, partials; /* of fragments */
	struct occurrences backwards, bad_packets;
};

/* The core of a CPU. For -1, the core of all, if they are alike. NULL if it is not known. */
const struct spe_core *spe_core_of_cpu(const struct spe_decoder *d, int32_t cpu);
/* A unit's MIDR, or UNKNOWN. */
uint64_t spe_unit_midr(const struct capture_unit *unit);

/* Makes rows, in time order, of all that waits in the readers. There must be at least one. */
int spe_merge(struct spe_decoder *d, struct error *err);

/* Writes a `packet` row for each packet of the fragment. */
int spe_list_packets(struct spe_decoder *d, const struct fragment *f, const struct spe_core *core,
		     struct error *err);

/* Raises the findings about the capture, once all rows are flushed. */
void spe_diagnose(const struct spe_decoder *d, struct findings *findings);
#endif
