/* One sampled operation: the payloads of its packets, not yet interpreted. */
#ifndef SPE_RECORD_H
#define SPE_RECORD_H
#include "spe/packet.h"

/* The packets that have a place in a record. Addresses and counters are in the order of index. */
enum spe_part {
	SPE_PC,
	SPE_TARGET,
	SPE_VA,
	SPE_PA,
	SPE_PREVIOUS,
	SPE_EVENT_BITS,
	SPE_SOURCE,
	SPE_TS,
	SPE_WIDE_PARTS,
	SPE_TOTAL = SPE_WIDE_PARTS,
	SPE_ISSUE,
	SPE_TRANSLATION,
	SPE_THREAD,
	SPE_OP,
	SPE_PARTS,
};

/* The bits of `has` above the parts. */
enum {
	SPE_CONTEXT_EL1 = 1 << SPE_PARTS,
	SPE_CONTEXT_EL2 = SPE_CONTEXT_EL1 << 1,
	/* Under a kernel at EL2, only a guest's samples have CONTEXTIDR_EL1. Others are marked. */
	SPE_GUEST = SPE_CONTEXT_EL1 | SPE_CONTEXT_EL2,
	SPE_OUTSIDER = SPE_CONTEXT_EL2 << 1, /* its context is of no thread that the recorder saw */
};

/* An address or a counter whose index has no meaning that we know. */
struct spe_extra {
	uint64_t value;
	uint8_t slot; /* a counter's index, or SPE_INDICES more than an address's */
};

/*
 * A part that is absent is 0. The order is for vector code: the first 64 bytes hold all that
 * samples tend to share, and the first SPE_PAYLOAD_BYTES all that comes from packets.
 */
struct spe_record {
	uint32_t context;
	uint16_t has;	    /* a bit for each part */
	uint16_t operation; /* the sub-class, and the class above it */
	uint64_t wide[SPE_WIDE_PARTS];
	uint16_t latency[SPE_LATENCIES];
	uint8_t extra_count;
	uint64_t offset; /* of its first packet in the capture */
	uint64_t time;	 /* perf's clock, or UNKNOWN */
	const struct spe_extra *extras;
};

enum { SPE_PAYLOAD_BYTES = offsetof(struct spe_record, offset) };

static inline bool spe_has(uint16_t has, enum spe_part part)
{
	return has >> part & 1;
}

static inline bool spe_in_guest(uint16_t has)
{
	return (has & SPE_GUEST) == SPE_GUEST;
}

/* The bit of `has` for a Context packet. */
static inline uint16_t spe_context_bit(const struct spe_packet *p)
{
	return p->index == 1 ? SPE_CONTEXT_EL2 : SPE_CONTEXT_EL1;
}

/* The part that a packet fills, or SPE_PARTS if it has none. */
static inline enum spe_part spe_part_of(const struct spe_packet *p)
{
	switch (p->kind) {
	case SPE_ADDRESS:
		return p->index <= SPE_ADDRESS_PREVIOUS ? SPE_PC + p->index : SPE_PARTS;
	case SPE_COUNTER:
		return p->index < SPE_LATENCIES ? SPE_TOTAL + p->index : SPE_PARTS;
	case SPE_TIMESTAMP:
		return SPE_TS;
	case SPE_EVENTS:
		return SPE_EVENT_BITS;
	case SPE_DATA_SOURCE:
		return SPE_SOURCE;
	case SPE_CONTEXT:
		return SPE_THREAD;
	case SPE_OPERATION:
		return SPE_OP;
	default:
		return SPE_PARTS;
	}
}
#endif
