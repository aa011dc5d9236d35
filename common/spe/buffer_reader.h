/* The records of one buffer, read from its fragments a batch at a time. */
#ifndef SPE_BUFFER_READER_H
#define SPE_BUFFER_READER_H
#include "base/capture_info.h"
#include "files/fragment.h"
#include "spe/rows.h"

#include <sys/types.h>

/* A fragment that waits its turn. */
struct queued_fragment {
	struct fragment fragment;
	uint64_t unsynced; /* the bytes before its first whole record */
};

/* Where a lane works. Lanes that take turns by whole fragments can share one. */
struct scratch {
	uint8_t *bytes;
	struct spe_record *records;
	size_t byte_room, record_room;
};

struct buffer_reader {
	uint32_t buffer;
	struct spe_origin origin;
	struct spe_scanner scanner;
	const struct clock *clock;

	VEC(struct queued_fragment) queue;
	size_t next;	     /* in the queue */
	uint64_t fetched;    /* of that stretch, after its unsynced bytes */
	struct cursor ahead; /* fetched, but not scanned */
	uint64_t known_end;  /* the position at which the last announced snapshot ended */

	uint64_t bytes, unsynced, rows;
	uint64_t first_time,
		last_time; /* the least and the greatest, if the first is not UNKNOWN */
};

struct scratch scratch_new(size_t byte_room, size_t record_room);
void scratch_free(struct scratch *scratch);

/* Queues a fragment. If it may begin inside a record, finds the first whole one. */
int buffer_reader_add(struct buffer_reader *reader, const struct fragment *f, bool may_be_cut,
		      struct error *err);
/* Whether the first records of the newest fragment have timestamps: 1, 0, or -1. */
int buffer_reader_is_timed(const struct buffer_reader *reader, struct error *err);

/* Puts the next records on the desk. Returns how many, 0 when the queue is empty, or -1. */
ssize_t buffer_reader_read(struct buffer_reader *reader, const struct scratch *scratch,
			   struct error *err);
void buffer_reader_free(struct buffer_reader *reader);
#endif
