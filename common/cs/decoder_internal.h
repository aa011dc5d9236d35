/* One worker's decoder: picks the engine for each part, and encodes its rows as stream frames. */
#ifndef CS_DECODER_INTERNAL_H
#define CS_DECODER_INTERNAL_H
#include "cs/engine_internal.h"
#include "cs/flow/state.h"

/* All that one part of a chunk hands to the next. All zeros is the start. */
struct chunk_state {
	struct chunk_carry carry;
	struct flow_state flow;
	const struct engine *engine;
	_Alignas(8) unsigned char engine_state[ENGINE_STATE_BYTES];
};

/* Compares bytes, so it may miss that two states are equal, but never that they differ. */
bool chunk_state_same(const struct chunk_state *a, const struct chunk_state *b);
/* For a chunk that never got its last part. */
void chunk_state_free(struct chunk_state *state);

struct decoder_output {
	struct buf *frames;
	/* May empty `frames`. Returns a writer for the next table, or NULL to append it there. */
	struct writer *(*drain)(void *arg);
	void *arg;
	struct code_stats *code;
};

struct decoder;

struct decoder *decoder_new(void);
void decoder_free(struct decoder *d);

/* Call these before and after a series of parts, whose rows then share tables. */
void decoder_open(struct decoder *d, const struct decode_config *config,
		  const struct decoder_output *output);
int decoder_close(struct decoder *d, struct error *err);

void decoder_part(struct decoder *d, const struct chunk_part *part, struct chunk_state *state,
		  struct decode_stats *stats);

/*
 * How many bytes at the end of a part another worker must decode to guess the state after it. They
 * start at a sync. Returns 0 if there is none, or if this engine's state cannot be guessed.
 */
size_t decoder_tail(const struct decode_config *config, const struct chunk_part *part);
#endif
