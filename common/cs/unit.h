/* A trace unit's protocol and registers, and what they mean for a decoder. */
#ifndef CS_UNIT_H
#define CS_UNIT_H
#include "table/table.h"

enum protocol {
	PROTOCOL_UNKNOWN,
	PROTOCOL_ETM3,
	PROTOCOL_PTM,
	PROTOCOL_ETM4,
	PROTOCOL_ETE,
	PROTOCOL_STM,
	PROTOCOL_ITM,
};

/* The deepest speculation that we decode. Arm's cores and models state 255 or less. */
enum { UNIT_SPECULATION_MAX = 4096 };

struct unit {
	enum protocol protocol;
	char profile; /* 'A', 'R' or 'M' */

	uint32_t trcconfigr, trcidr0, trcidr1, trcidr2, trcidr8, trcdevarch;
	uint32_t etmcr, etmidr, etmccer;
	uint32_t stmtcsr;

	/* The rest is derived by unit_derive. */
	uint8_t version; /* 0xMm: ETE is 0x50 and up */
	uint8_t vmid_bytes, context_id_bytes;
	bool commits_in_cycle_counts;
	bool waits_are_waypoints; /* WFE and WFI end a range */
	bool return_stack, cycle_counts, timestamps;
	bool thread_in_vmid;
};

/* From a chunk that cs-idmap has seen. */
struct unit unit_from_row(struct table *t, uint32_t row);
void unit_derive(struct unit *u);

const char *protocol_name(enum protocol protocol);

static inline bool unit_is_etm4(const struct unit *u)
{
	return u->protocol == PROTOCOL_ETM4 || u->protocol == PROTOCOL_ETE;
}

static inline bool unit_traces_instructions(const struct unit *u)
{
	return unit_is_etm4(u) || u->protocol == PROTOCOL_ETM3 || u->protocol == PROTOCOL_PTM;
}

/* What the unit was set to trace that the engine cannot follow, or NULL. */
const char *unit_unsupported(const struct unit *u, bool by_opencsd);

/* Appends NAME=VALUE for the registers that the protocol uses. */
void unit_describe(const struct unit *u, struct buf *out);

/* A static name for an exception number in this unit's trace, or NULL. */
const char *unit_exception_name(const struct unit *u, unsigned number);
#endif
