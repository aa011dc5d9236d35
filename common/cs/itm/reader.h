/* Finds the packets in ITM trace that may have no sync, may start anywhere and may be damaged. */
#ifndef CS_ITM_READER_H
#define CS_ITM_READER_H
#include "cs/itm/packet.h"

/* All zeros is the start. */
struct itm_reader {
	bool aligned;	   /* a packet starts at the next byte */
	bool trusts_valid; /* for a list: a valid packet counts, also just before damage */
	bool saw_sync, after_character;
	unsigned page;
	uint32_t doubt;	      /* the bytes that were skipped of late */
	uint64_t familiar[4]; /* a bit for each header that has been read */
};

/*
 * Reads the packet at `p`, or the bytes there that are none. A write's `source` includes its page.
 * Returns false if it must see more bytes first; fewer than CS_PACKET_MAX are then left. Where the
 * bytes are cut makes no difference, unless `must_decide`: then it waits only for a packet's end.
 */
bool itm_read(struct itm_reader *r, const uint8_t *p, const uint8_t *end, bool must_decide,
	      struct itm_packet *packet);

/* How many of the bytes lie in runs of packets, and how many of the others are not zero. */
struct itm_fit {
	size_t in_runs, skipped;
};

struct itm_fit itm_fit(const uint8_t *bytes, size_t len);
#endif
