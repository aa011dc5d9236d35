/* Packets to `packet` rows, for cs-decode --packets. It needs no code. */
#ifndef CS_PACKET_ROWS_H
#define CS_PACKET_ROWS_H
#include "cs/etm4/packet.h"
#include "cs/itm/packet.h"
#include "stream/writer.h"

/* All zeros is the start. */
struct listing_state {
	bool synced;
	struct etm4_parser etm4;
	struct itm_parser itm;
};

/* Start each piece with all zeros but the first four. */
struct listing {
	struct writer *out;
	const struct setting *setting;
	const struct piece *piece;
	struct tally *tally;
	struct piece_locator locator;
};

struct listed_packet {
	const uint8_t *at; /* in the piece */
	const void *bytes;
	size_t len;
	const char *name, *text;
	const char
		*error; /* NULL for a valid packet; "not-synced", "incomplete", or why it is bad */
};

void listing_add(struct listing *l, const struct listed_packet *k);

/* These list from `p` to the end of the piece, and return where the unfinished packet starts. */
const uint8_t *listing_etm4(struct listing *l, struct listing_state *state, const uint8_t *p);
const uint8_t *listing_itm(struct listing *l, struct listing_state *state, const uint8_t *p);
#endif
