/* What only the user can say of trace from a debug probe. */
#ifndef CS_PROBE_H
#define CS_PROBE_H
#include "base/error.h"
#include "base/mem.h"
#include "cs/unit.h"

enum { DWT_COMPARATORS = 4, PROBE_SYNC_MAX = 32 };

/* The options as they were typed. */
struct probe_options {
	const char *clock, *prescale, *start;
	struct string_list watches;
};

struct dwt_watch {
	bool known;
	uint64_t address;
};

/* All zeros says nothing. */
struct probe {
	uint64_t hertz;	   /* of the timestamps' clock */
	unsigned prescale; /* of ITM's local timestamps */
	struct dwt_watch watches[DWT_COMPARATORS];
	bool starts_in_sync;
	uint64_t start_address; /* or UNKNOWN */
};

int probe_parse(struct probe *probe, const struct probe_options *options, struct error *err);
/* Writes the sync packets that stand before trace which starts in sync, and returns their length.
 */
size_t probe_make_sync(const struct probe *probe, const struct cs_unit *unit, uint8_t *to);
#endif
