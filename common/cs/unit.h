/* A trace unit's protocol and registers, and what they mean for a decoder. */
#ifndef CS_UNIT_H
#define CS_UNIT_H
#include "base/buf.h"

enum cs_protocol {
#define PROTOCOL(NAME, ...) PROTOCOL_##NAME,
#include "cs/protocols.def"
#undef PROTOCOL
	PROTOCOL_COUNT
};

extern const struct cs_protocol_info {
	const char *name, *register_prefix;
	bool traces_instructions;
} cs_protocols[PROTOCOL_COUNT];

/* Returns PROTOCOL_UNKNOWN for any other name, and for NULL. */
enum cs_protocol cs_protocol_named(const char *name);

/* The architecture's version. ETE 1.x counts as 5.x. */
#define CS_VERSION(major, minor) ((major) << 4 | (minor))
enum { CS_VERSION_ETE = CS_VERSION(5, 0) };

/*
 * The timestamp option in a cs_etm event's config: bit 28, and since Linux 7.2 also an interval in
 * bits 7:4. An older perf sets the latter, but leaves it out of the TRCCONFIGR that it saves.
 */
enum { CS_CONFIG_TIMESTAMP = 1 << 28 | 0xf0 };

/* The deepest speculation that we decode. Arm's cores and models state 255 or less. */
enum { CS_SPECULATION_MAX = 4096 };

struct cs_unit {
	enum cs_protocol protocol;
	char profile; /* 'A', 'R' or 'M' */

	uint32_t trcconfigr, trcidr0, trcidr1, trcidr2, trcidr8, trcdevarch;
	uint32_t etmcr, etmidr, etmccer;
	uint32_t stmtcsr, itmtcr;

	/* cs_unit_derive works the rest out. */
	uint8_t version; /* a CS_VERSION */
	uint8_t vmid_bytes, context_id_bytes;
	bool commits_in_cycle_counts;
	bool waits_are_waypoints; /* WFE and WFI end a range */
	bool return_stack, cycle_counts, timestamps;
	bool thread_in_vmid;
};

/* Call this once the protocol and the registers are set. */
void cs_unit_derive(struct cs_unit *u);

static inline bool cs_unit_is_etm4(const struct cs_unit *u)
{
	return u->protocol == PROTOCOL_ETM4 || u->protocol == PROTOCOL_ETE;
}

/* Names what the unit was set to trace that the engine cannot follow, or returns NULL. */
const char *cs_unit_unsupported(const struct cs_unit *u, bool by_opencsd);

/* Appends NAME=VALUE for the registers that the protocol uses. */
void cs_unit_describe(const struct cs_unit *u, struct buf *out);

/* A static name for an exception number in this unit's trace, or NULL. */
const char *cs_unit_exception_name(const struct cs_unit *u, unsigned number);
/* The same for a Cortex-M's own numbers, which DWT uses. */
const char *cs_vector_name(unsigned number);
#endif
