/* The deformatter's two steps: finding whole frames, and dealing their bytes out by trace ID. */
#ifndef CS_FRAMES_INTERNAL_H
#define CS_FRAMES_INTERNAL_H
#include "cs/frames/deformat.h"

/* The frames lie side by side from `offset` on. Only a lone frame may have had syncs inside. */
typedef void port_take(void *arg, const uint8_t *frames, size_t count, uint64_t offset);

/* Finds the whole frames in a buffer's bytes. */
struct frame_port {
	enum framing framing;
	port_take *take;
	void *arg;
	uint64_t offset; /* of the next byte */

	uint8_t frame[CS_FRAME_BYTES];
	unsigned filled, in_block;
	uint64_t frame_offset;
	uint32_t last_bytes;
	bool synced;
	uint64_t syncs, slips; /* a slip is a sync that came in the middle of a frame */
};

struct frame_port frame_port_new(enum framing framing, uint64_t offset, port_take *take, void *arg);
void frame_port_feed(struct frame_port *p, const uint8_t *bytes, size_t len);

enum {
	PART_BYTES = 96 << 10, /* parts this small stay in the CPU's cache on their way out */
	LAYOUT_BYTES = 32 << 10,
	STEP_FRAMES = 512, /* the most in one call of id_buffers_split */
	SHORT_RUN = 48,	   /* shorter runs are copied as this many bytes, to save a branch */
	STEP_DATA_ROOM = STEP_FRAMES * CS_FRAME_BYTES + SHORT_RUN,
	STEP_LAYOUT_ROOM = STEP_FRAMES * 11 + CS_FRAME_BYTES,
};

/* What one ID has gathered. Before each step it has the STEP_ rooms free. */
struct id_buffer {
	uint8_t *data, *data_end; /* NULL until the ID is seen */
	uint8_t *layout, *layout_end;
	uint64_t offset; /* where the layout starts */
	uint64_t next;	 /* where it ends */
	bool open;	 /* a part with `more` has gone out */
};

struct id_buffers {
	struct id_buffer of[DEFORMAT_IDS];
	unsigned id; /* 0, the ID of padding, also takes bytes whose ID is not known */
	uint8_t seen[DEFORMAT_IDS];
	unsigned seen_count;

	/* Where a frame's data bytes are, and how many, by which of its even bytes are IDs. */
	uint8_t data_places[256][CS_FRAME_BYTES], data_count[256];
};

void id_buffers_add(struct id_buffers *b, unsigned id);

/* Stops before a barrier. Returns how many frames it took. */
typedef size_t id_buffers_split(struct id_buffers *b, const uint8_t *frames, size_t count,
				uint64_t offset);

id_buffers_split id_buffers_split_plain;
/* The best that this CPU can run. Fills the tables that it needs. */
id_buffers_split *id_buffers_split_fastest(struct id_buffers *b);
#endif
