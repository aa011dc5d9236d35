/*
 * Spreads chunks over worker threads, and writes their rows in the order of the input.
 *
 * A long chunk comes in parts, each of which needs the state that the one before it leaves. A
 * worker guesses that state by decoding the end of the earlier part from a sync, and goes ahead.
 * When its turn comes it compares the guess with the truth, and starts again if they differ. So the
 * number of workers never changes a row.
 */
#ifndef CS_SCHEDULER_INTERNAL_H
#define CS_SCHEDULER_INTERNAL_H
#include "cs/decoder_internal.h"
#include "cs/sources_internal.h"

struct scheduler;

/* The last three are for each capture in turn. Change or use them only after scheduler_drain. */
struct scheduler *scheduler_new(unsigned workers, const struct decode_config *config,
				struct sources *sources, struct writer *out);
void scheduler_free(struct scheduler *s);

/* Takes a row of a `chunk` table. */
int scheduler_add(struct scheduler *s, struct table *t, uint32_t row, struct error *err);

/* Waits until the rows of all chunks so far are written. */
void scheduler_drain(struct scheduler *s);

/* The same, at the end of a capture. Fails if a worker did, or if a chunk lacks its last part. */
int scheduler_finish(struct scheduler *s, struct error *err);
#endif
