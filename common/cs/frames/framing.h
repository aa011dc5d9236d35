/* The ways in which a buffer wraps its trace, and how to tell them apart from the bytes alone. */
#ifndef CS_FRAMES_FRAMING_H
#define CS_FRAMES_FRAMING_H
#include "base/util.h"

enum framing {
	FRAMING_NONE,	 /* one source's packets */
	FRAMING_FRAMES,	 /* formatter frames, as a sink stores them */
	FRAMING_TPIU,	 /* the same from a trace port, with syncs between and inside them */
	FRAMING_DSTREAM, /* the same in blocks of 512 bytes; the last 8 are the probe's own */
};

enum { CS_FRAME_BYTES = 16, CS_FRAME_SYNC = 0x7fffffff, DSTREAM_BLOCK = 512, DSTREAM_OWN = 8 };

/* none, frames, tpiu or dstream, and back. */
const char *framing_name(enum framing framing);
bool framing_named(const char *name, enum framing *framing);

struct framing_choice {
	enum framing framing;
	unsigned skip; /* bytes before the first whole frame, for FRAMING_FRAMES */
};

/* These take a sample: some tens of KiB, from where a DSTREAM block would start. */
struct framing_choice framing_detect(const uint8_t *bytes, size_t len);
/* The likeliest `skip`, given that the bytes are frames. */
unsigned framing_align(const uint8_t *bytes, size_t len);
/* Counts the sync packets of all sources, with the bytes read this way. */
size_t framing_count_syncs(struct framing_choice choice, const uint8_t *bytes, size_t len);
/* The same for one source's bytes. */
size_t framing_count_raw_syncs(const uint8_t *bytes, size_t len);
#endif
