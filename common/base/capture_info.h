/* What a capture says of how it was recorded. Readers of captures fill it in, for the decoders. */
#ifndef BASE_CAPTURE_INFO_H
#define BASE_CAPTURE_INFO_H
#include "base/clock.h"

enum capture_trace { CAPTURE_ANY, CAPTURE_CORESIGHT, CAPTURE_SPE };

/* CPUs and buffers are numbered below this. */
enum { CAPTURE_CPUS_MAX = 16384 };

struct capture_register {
	const char *name; /* as Arm spells it: TRCIDR0 */
	uint64_t value;
};

/* A CoreSight trace unit, or a CPU's SPE. */
struct capture_unit {
	int32_t cpu;	      /* for SPE, -1 stands for each CPU that has no unit of its own */
	int32_t id;	      /* the trace ID that the capture states, or -1 */
	const char *protocol; /* etm3 ptm etm4 ete stm itm spe */
	const char *name;     /* in a snapshot, else NULL */
	const char *core;     /* likewise */
	int32_t buffer;	      /* in a snapshot, the one it writes to; else -1 */
	int64_t ts_source;    /* 1 if its timestamps are on the kernel's counter; -1 if unknown */
	const struct capture_register *registers; /* for SPE, MIDR if it is known */
	size_t register_count;
	const char
		*profile; /* "A", "R" or "M" if the user states it; else NULL, and `core` tells */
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
	/* Records are not on `clock`, as with perf record -k. Fragments then last until `end`. */
	bool other_clock;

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

static inline const char *capture_trace_name(enum capture_trace trace)
{
	return trace == CAPTURE_SPE ? "spe" : "coresight";
}

/* Whether this `format`, which may be NULL, is a debug probe's and not a Linux recorder's. */
static inline bool capture_is_from_probe(const char *format)
{
	return format && (streq(format, "snapshot") || streq(format, "raw"));
}
#endif
