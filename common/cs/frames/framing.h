/* The ways in which a buffer wraps its trace, and how to tell them apart from the bytes alone. */
#ifndef CS_FRAMES_FRAMING_H
#define CS_FRAMES_FRAMING_H
#include "base/util.h"

enum framing {
	FRAMING_NONE,	 /* one source's packets */
	FRAMING_FRAMES,	 /* formatter frames, as a sink stores them */
	FRAMING_TPIU,	 /* the same from a trace port, with syncs between and inside them */
	FRAMING_DSTREAM, /* that in blocks of 512 bytes, of which the last 8 are the probe's own */
};

enum { FRAME_BYTES = 16, FRAME_SYNC = 0x7fffffff, DSTREAM_BLOCK = 512, DSTREAM_OWN = 8 };

/* none, frames, tpiu or dstream, and back. */
const char *framing_name(enum framing framing);
bool framing_named(const char *name, enum framing *framing);

struct framing_choice {
	enum framing framing;
	unsigned skip; /* bytes before the first whole frame, for FRAMING_FRAMES */
};

/* These look at a sample: some tens of KiB from the start of a DSTREAM block. */
struct framing_choice framing_detect(const uint8_t *bytes, size_t len);
/* The likeliest `skip`, given that the bytes are frames. */
unsigned framing_align(const uint8_t *bytes, size_t len);
/* The sync packets that all sources show if the bytes are read this way. */
size_t framing_count_syncs(struct framing_choice choice, const uint8_t *bytes, size_t len);
/* The same for one source's bytes. */
size_t framing_count_raw_syncs(const uint8_t *bytes, size_t len);

/* Finds the whole frames in a buffer's bytes. Start with all zeros but the first four. */
struct port {
	enum framing framing;
	/* The frames lie side by side from `offset` on, but for syncs inside a lone one. */
	void (*take)(void *arg, const uint8_t *frames, size_t count, uint64_t offset);
	void *arg;
	uint64_t offset; /* of the next byte */

	uint8_t frame[FRAME_BYTES];
	unsigned filled, in_block;
	uint64_t frame_offset;
	uint32_t last_bytes;
	bool synced;
	uint64_t syncs, slips; /* a slip is a sync that came in the middle of a frame */
};

void port_feed(struct port *p, const uint8_t *bytes, size_t len);
#endif
