/* Trace as it lies in a capture, for a decoder to read. */
#ifndef FILES_FRAGMENT_H
#define FILES_FRAGMENT_H
#include "files/store.h"

/* The flags of an AUX record. */
enum {
	AUX_TRUNCATED = 0x1,
	AUX_OVERWRITE = 0x2,
	AUX_PARTIAL = 0x4,
	AUX_COLLISION = 0x8,
	AUX_RAW = 0x100,
};

/*
 * One stretch of trace, to be decoded from a fresh state.
 *
 * CoreSight: what one AUX record names, in time order; trace whose AUX record is missing; a
 * snapshot's buffer; a bare buffer.
 * SPE: the payloads in file order, cut at the start and end of each AUX record. Bytes that no AUX
 * record covers are fragments too, without flags. A buffer's bytes never come twice.
 * A fragment of no bytes only carries flags.
 */
struct fragment {
	uint64_t number; /* from 0 in each capture */
	uint32_t buffer;
	int32_t cpu, tid;    /* the buffer's: one of them in a perf.data, else -1 */
	int32_t last_cpu;    /* the CPU that wrote the AUX record, or -1 */
	uint64_t time;	     /* the AUX record's, which is after all of the trace; or UNKNOWN */
	uint64_t period;     /* of the event that fills the buffer, or 0 if no AUX record tells */
	uint32_t flags;	     /* AUX_ */
	const char *framing; /* none, frames, tpiu or dstream; NULL if nothing says */
	uint64_t position;   /* in its buffer's endless stream */
	uint64_t offset;     /* in the capture, for messages */
	uint64_t size;
	const char *lost; /* a finding's code if bytes after these are not in the capture */
	bool may_be_cut;  /* SPE: a ring overwrote what came before, so it may begin inside a record
			   */

	/* A bare buffer may come in pieces, if capture_options.takes_pieces. */
	bool continues, more;
	bool paused; /* the next piece may be long in coming */

	struct store store; /* where fragment_read finds the bytes */
	uint64_t store_offset;
};

/* Copies bytes from `from` on, which must lie inside the fragment. */
static inline int fragment_read(const struct fragment *f, uint64_t from, void *to, size_t len,
				struct error *err)
{
	return len ? store_read(&f->store, f->store_offset + from, to, len, err) : 0;
}
#endif
