/* The packets of the ITM and the DWT (Armv7-M Architecture Reference Manual, appendix D4). */
#ifndef CS_ITM_PACKET_H
#define CS_ITM_PACKET_H
#include "base/buf.h"

enum itm_type {
	ITM_UNSYNCED, /* bytes in which no packets could be found; only from itm_read */
	ITM_RESERVED,
	ITM_BAD_SEQUENCE,
	ITM_PADDING, /* the zeros of an idle port */
	ITM_ASYNC,
	ITM_OVERFLOW,
	ITM_SOFTWARE,
	ITM_HARDWARE,
	ITM_LOCAL_TIME,
	ITM_GLOBAL_TIME_LOW,
	ITM_GLOBAL_TIME_HIGH,
	ITM_EXTENSION,
	ITM_TYPES,
};

/* The `source` of a hardware packet (D4.3). The last two have a pair for each comparator. */
enum dwt_source {
	DWT_COUNTER = 0,
	DWT_EXCEPTION = 1,
	DWT_PC_SAMPLE = 2,
	DWT_PMU_COUNTER = 3, /* Armv8.1-M */
	DWT_DATA_PLACE = 8,  /* the PC, then the data address */
	DWT_DATA_VALUE = 16, /* a read, then a write */
	DWT_SOURCE_END = 24,
};

struct itm_packet {
	enum itm_type type;
	size_t len;
	uint8_t header;
	bool undefined; /* it is well formed, but the architecture gives it no meaning */
	/* A write's port, an enum dwt_source, a local timestamp's TC, or an Extension's SH. */
	unsigned source;
	uint64_t value;
};

/* Parses the packet at `p`. Returns false if it is not whole. */
bool itm_parse(const uint8_t *p, const uint8_t *end, struct itm_packet *packet);

static inline bool itm_is_valid(const struct itm_packet *packet)
{
	return packet->type > ITM_PADDING;
}

/* The mnemonic that OpenCSD gives the packet. */
const char *itm_name(const struct itm_packet *packet);
void itm_describe(const struct itm_packet *k, struct buf *out);
#endif
