/* What the packets of all CoreSight protocols have in common. */
#ifndef CS_PACKET_H
#define CS_PACKET_H
#include "base/util.h"

enum { CS_PACKET_MAX = 128 }; /* bytes */

enum cs_packet_error {
	CS_PACKET_VALID,
	CS_PACKET_NOT_SYNCED,
	CS_PACKET_INCOMPLETE,
	CS_PACKET_RESERVED, /* from here on, the trace is damaged */
	CS_PACKET_RESERVED_FOR_CONFIG,
	CS_PACKET_BAD_SEQUENCE,
};

/* What a context packet says. */
struct cs_context {
	int8_t el; /* -1 if unknown */
	bool has_context_id, has_vmid;
	uint32_t context_id, vmid;
	enum { SECURITY_UNKNOWN, SECURITY_NON_SECURE, SECURITY_SECURE } security;
};
#endif
