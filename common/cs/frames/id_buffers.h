/* The inner loop of the deformatter, in a plain and a vector form. Private to it. */
#ifndef CS_FRAMES_ID_BUFFERS_H
#define CS_FRAMES_ID_BUFFERS_H
#include "cs/frames/deformat.h"

enum {
	STEP_FRAMES = 512, /* the most in one call */
	SHORT_RUN = 48,	   /* a copy of up to this many bytes copies them all */
	STEP_DATA_ROOM = STEP_FRAMES * FRAME_BYTES + SHORT_RUN,
	STEP_LAYOUT_ROOM = STEP_FRAMES * 11 + FRAME_BYTES,
};

/* What one ID has gathered. Before each call it has the room above. */
struct id_buffer {
	uint8_t *data, *data_end; /* NULL until the ID is seen */
	uint8_t *layout, *layout_end;
	uint64_t offset; /* where the layout starts */
	uint64_t next;	 /* where it ends */
	bool open;	 /* a piece with `more` has gone out */
};

struct id_buffers {
	struct id_buffer of[DEFORMAT_IDS];
	unsigned id; /* 0, the ID of padding, also takes bytes whose ID is not known */
	uint8_t seen[DEFORMAT_IDS];
	unsigned seen_count;

	/*
	 * For each set of IDs in a frame, a bit for each even byte: where its data is, and how
	 * much.
	 */
	uint8_t data_places[256][FRAME_BYTES], data_count[256];
};

void id_buffers_add(struct id_buffers *l, unsigned id);

/* Stops before a barrier. Returns how many frames it took. */
typedef size_t id_buffers_split(struct id_buffers *l, const uint8_t *frames, size_t count,
				uint64_t offset);

id_buffers_split id_buffers_split_plain;
/* The best that this CPU can run. Fills the tables that it needs. */
id_buffers_split *id_buffers_split_fastest(struct id_buffers *l);
#endif
