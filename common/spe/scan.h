/* Gathers the packets of one buffer into records, and accounts for every byte. */
#ifndef SPE_SCAN_H
#define SPE_SCAN_H
#include "base/occurrences.h"
#include "spe/record.h"

/* The fast path, which layout.c explains. Free the layouts with free(). */
struct spe_layouts *spe_layouts_new(void);
/* Makes it work as on a CPU that has no wide shuffle, for tests to compare with. */
void spe_layouts_avoid_shuffles(struct spe_layouts *layouts);

/* Learns from one sound record, with the padding before it, if it can have a layout. */
void spe_layouts_learn(struct spe_layouts *layouts, const uint8_t *bytes, size_t len);

/*
 * Takes up to `max` records from the cursor, whose next byte is at `offset` in the capture, while
 * they have known layouts. Leaves their `time` unset, and adds the bytes before each to `*padding`.
 */
size_t spe_layouts_read(struct spe_layouts *layouts, struct cursor *c, uint64_t offset,
			struct spe_record *records, size_t max, uint64_t *padding);

struct spe_scan_stats {
	uint64_t decoded, skipped, padding; /* bytes */
	struct occurrences bad_bytes;
	struct occurrences unfinished; /* records that lack their end */
	struct occurrences headless;   /* records that lack their PC */
};

struct spe_scanner {
	struct spe_layouts *layouts;
	struct spe_scan_stats stats;

	struct spe_record open; /* the record being gathered */
	uint64_t open_bytes;	/* 0 between records */
	uint64_t open_slots;	/* a bit for each slot of an extra */
	uint64_t open_extras[2 * SPE_INDICES];
	bool damaged; /* bad bytes have hit the record that the next packets belong to */
	struct arena extras;
};

/* Several scanners may share `layouts`. With NULL, every record is read packet by packet. */
static inline struct spe_scanner spe_scanner_new(struct spe_layouts *layouts)
{
	return (struct spe_scanner){ .layouts = layouts };
}

/*
 * Takes up to `max` records from the cursor, whose next byte is at `offset` in the capture. Fewer
 * mean that it holds no more whole packets: call again with what is left and the bytes after it.
 * The records' `time` is not set, and their extras last until the next call.
 */
size_t spe_scan(struct spe_scanner *s, struct cursor *c, uint64_t offset,
		struct spe_record *records, size_t max);

/* The fragment ends, with `left` bytes untaken at `offset`. Drops any unfinished record. */
void spe_scan_end(struct spe_scanner *s, size_t left, uint64_t offset);
void spe_scanner_free(struct spe_scanner *s);

/*
 * For bytes that may begin inside a record, as a snapshot's do: where the first record starts that
 * is surely whole. It looks at SPE_SYNC_BYTES at most.
 */
enum { SPE_SYNC_BYTES = 4096 };
size_t spe_first_record(const uint8_t *bytes, size_t len);
#endif
