/*
 * The one input layer. It opens a capture in any form, repairs the order of its records, and
 * yields metadata first, then context ahead of each fragment of trace.
 *
 * Where records have times and the input is not live, all context comes before the first fragment,
 * and users tell by time what applied. Otherwise it comes in file order, between the fragments.
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H
#include "base/clock.h"
#include "base/error.h"
#include "base/finding.h"
#include "base/sideband.h"

struct writer;

enum capture_trace { CAPTURE_ANY, CAPTURE_CORESIGHT, CAPTURE_SPE };

/* CPUs and buffers are numbered below this. */
enum { CAPTURE_CPUS_MAX = 16384 };

/* The flags of an AUX record. */
enum {
	AUX_TRUNCATED = 0x1,
	AUX_OVERWRITE = 0x2,
	AUX_PARTIAL = 0x4,
	AUX_COLLISION = 0x8,
	AUX_RAW = 0x100,
};

struct capture_register {
	const char *name; /* as Arm spells it: TRCIDR0 */
	uint64_t value;
};

/* A CoreSight trace unit, or a CPU's SPE. */
struct capture_unit {
	int32_t cpu;
	int32_t id;	      /* the trace ID that the capture states, or -1 */
	const char *protocol; /* etm3 ptm etm4 ete stm itm spe */
	const char *name;     /* in a snapshot, else NULL */
	const char *core;     /* likewise */
	int32_t buffer;	      /* in a snapshot, the one it writes to; else -1 */
	int64_t ts_source;    /* 1 if its timestamps are on the kernel's counter; -1 if unknown */
	const struct capture_register *registers; /* for SPE, MIDR if it is known */
	size_t register_count;
};

/* Valid from `begin` until `end` returns. Strings are NULL when unknown. */
struct capture_info {
	const char *path;   /* for messages */
	const char *name;   /* only if it is one of several: then its rows carry it as `capture` */
	const char *format; /* perf.data, perf-pipe, simpleperf, snapshot, raw */
	const char *recorder; /* with its version */
	const char *arch;
	const char *kernel;	    /* its release */
	const char *const *command; /* the recorded command line, ending in NULL; or NULL */
	enum capture_trace trace;
	bool per_thread, snapshot_mode;
	bool live; /* more context may follow a fragment that needed it */
	struct clock clock;

	/* Of the trace event's attribute. */
	bool has_event;
	uint64_t config[5], period;
	bool exclude_user, exclude_kernel;
	bool data_maps; /* mappings that are not executable were recorded too */

	const struct capture_unit *units;
	size_t unit_count;
	uint32_t buffer_count;	/* rings that may yield fragments; 0 if unknown */
	uint64_t payload_bytes; /* all stored as trace, in a fragment or not; set by `end` */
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
	uint32_t flags;	     /* AUX_ */
	const char *framing; /* none, frames, tpiu or dstream; NULL if nothing says */
	uint64_t position;   /* in its buffer's endless stream */
	uint64_t offset;     /* in the capture, for messages */
	uint64_t size;
	const char *lost; /* a finding's code if bytes after these are not in the capture */

	const struct store *store; /* where fragment_read finds the bytes */
	uint64_t store_offset;
};

/* Copies bytes from `from` on, which must lie inside the fragment. */
int fragment_read(const struct fragment *f, uint64_t from, void *to, size_t len, struct error *err);

struct capture_options {
	enum capture_trace wanted; /* the other kind is a failure that names the right tool */
	bool raw;		   /* the input is a bare buffer: one fragment */
	bool whole_payloads;	   /* a fragment for each AUXTRACE payload, padding and all */
	bool keep_fragments;	   /* copies of fragments stay readable until `end` returns */
	bool kind_only;		   /* stop at `begin`, soon; of its info only `trace` is sure */
};

/* Each returns 0 or -1, and may be NULL. */
struct capture_handler {
	int (*begin)(void *arg, const struct capture_info *info, struct error *err);
	int (*sideband)(void *arg, const struct sideband *s, struct error *err);
	int (*hwid)(void *arg, int32_t cpu, uint64_t value, uint64_t offset, struct error *err);
	int (*fragment)(void *arg, const struct fragment *f, struct error *err);
	/*
	 * Called for every capture, even one that fails before `begin`. `findings` holds what the
	 * layer found; the handler may add to it. With a `failure`, write what there is and add no
	 * complaint: it is the result of the call in any case.
	 */
	int (*end)(void *arg, struct findings *findings, const struct error *failure,
		   struct error *err);
	/* In place of `begin`, for a perf.data that has no trace: how it was recorded. */
	void (*untraced)(void *arg, const struct capture_info *info);
	/* Live input is idle: write what is held back. */
	void (*stall)(void *arg);
};

/*
 * Reads each capture in the files, or in standard input if there are none. After a bad capture it
 * goes on to the next, and at the end fails with the first error.
 */
int capture_read(char **files, const struct capture_options *options,
		 const struct capture_handler *handler, void *arg, struct error *err);

/* Which kind of trace the first capture in a file holds. It reads only the start of a perf.data. */
int capture_kind(const char *path, enum capture_trace *kind, struct error *err);

/* "coresight" or "spe". */
const char *capture_trace_name(enum capture_trace trace);

/* Writes the `capture` record and the `unit` records. */
void capture_write_info(struct writer *w, const struct capture_info *info);
/*
 * At `end`: writes a `source` record for the payload that the decoder did not get, so that the
 * sources add up to it. Of those bytes, `unclaimed` are trace and the rest padding.
 */
void capture_write_framing(struct writer *w, const struct capture_info *info, uint64_t passed_on,
			   uint64_t unclaimed);
#endif
