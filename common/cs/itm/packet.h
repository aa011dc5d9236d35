/* The packets of the ITM and the DWT (Armv7-M Architecture Reference Manual, appendix D4). */
#ifndef CS_ITM_PACKET_H
#define CS_ITM_PACKET_H
#include "base/buf.h"

enum itm_type {
	ITM_UNSYNCED, /* bytes before a sync; also zeros that may become one */
	ITM_RESERVED,
	ITM_BAD_SEQUENCE,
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

struct itm_packet {
	enum itm_type type;
	size_t len;
	unsigned source; /* the port with its page, or a hardware packet's discriminator */
	uint64_t value;
};

/* All zeros is the start. */
struct itm_parser {
	bool synced;
	unsigned page;
	uint64_t ticks; /* the sum of the local timestamps */
};

/* Parses the packet at `p`. Returns false, and changes nothing, if it is not whole. */
bool itm_parse(struct itm_parser *parser, const uint8_t *p, const uint8_t *end,
	       struct itm_packet *packet);

/* The mnemonic that OpenCSD gives the packet. */
const char *itm_name(const struct itm_packet *packet);
void itm_describe(const struct itm_packet *k, struct buf *out);
#endif
