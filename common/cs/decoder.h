/* One worker's decoder: picks the engine for each piece, and turns its rows into frames. */
#ifndef CS_DECODER_H
#define CS_DECODER_H
#include "cs/etm4/etm4.h"
#include "cs/itm/itm.h"
#include "cs/opencsd/opencsd.h"

/* All that one piece of a chunk hands to the next. All zeros is the start. */
struct chunk_state {
	struct carry carry;
	struct flow_state flow;
	struct etm4_state etm4;
	struct itm_parser itm;
	struct packet_rows_state listing;
	struct opencsd_link *opencsd;
};

/* By their bytes: states that differ are never the same, but equal ones may seem to differ. */
bool chunk_state_same(const struct chunk_state *a, const struct chunk_state *b);
/* For a chunk that never got its last piece. */
void chunk_state_free(struct chunk_state *state);

struct decoder_output {
	struct buf *frames;
	/* May empty `frames`. Returns where a table can go at once, or NULL for it to join them. */
	struct writer *(*drain)(void *arg);
	void *arg;
	struct code_stats *code;
};

struct decoder;

struct decoder *decoder_new(void);
void decoder_free(struct decoder *d);

/* Around a run of pieces, whose rows share tables. */
void decoder_open(struct decoder *d, const struct decode_config *config,
		  const struct decoder_output *output);
int decoder_close(struct decoder *d, struct error *err);

void decoder_piece(struct decoder *d, const struct chunk_part *part, struct chunk_state *state,
		   struct decode_stats *stats);

/* Whether the state of such a chunk lies wholly in its struct, so that it can be guessed. */
bool decoder_can_guess(const struct decode_config *config, const struct unit *unit);

/*
 * The end of a piece, from a sync on: enough for another worker to guess the state after it.
 * Returns how many bytes that is, or 0 if there is no such sync.
 */
size_t decoder_tail(const struct chunk_part *part);
#endif
