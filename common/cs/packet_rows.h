/* Packets to `packet` rows, for cs-decode --packets. It needs no code. */
#ifndef CS_PACKET_ROWS_H
#define CS_PACKET_ROWS_H
#include "cs/etm4/packet.h"
#include "cs/itm/packet.h"
#include "stream/writer.h"

/* All zeros is the start. */
struct packet_rows_state {
	bool synced;
	struct etm4_parser etm4;
	struct itm_parser itm;
};

/* Start each piece with all zeros but the first four. */
struct packet_rows {
	struct writer *out;
	const struct decode_config *config;
	const struct chunk_part *part;
	struct decode_stats *stats;
	struct chunk_part_locator locator;
};

struct listed_packet {
	const uint8_t *at; /* in the piece */
	const void *bytes;
	size_t len;
	const char *name, *text;
	const char
		*error; /* NULL for a valid packet; "not-synced", "incomplete", or why it is bad */
};

void packet_rows_add(struct packet_rows *l, const struct listed_packet *k);

/* These list from `p` to the end of the piece, and return where the unfinished packet starts. */
const uint8_t *packet_rows_etm4(struct packet_rows *l, struct packet_rows_state *state,
				const uint8_t *p);
const uint8_t *packet_rows_itm(struct packet_rows *l, struct packet_rows_state *state,
			       const uint8_t *p);
#endif
