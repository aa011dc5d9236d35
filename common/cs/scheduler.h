/*
 * Spreads chunks over worker threads, and writes their rows in the order of the input.
 *
 * A long chunk comes in pieces, each of which needs the state that the one before it leaves. A
 * worker guesses that state by decoding the end of the earlier piece from a sync, and goes ahead.
 * When its turn comes it compares the guess with the truth, and starts again if they differ. So the
 * number of workers never changes a row.
 */
#ifndef CS_SCHEDULER_H
#define CS_SCHEDULER_H
#include "cs/decoder.h"
#include "cs/sources.h"

struct scheduler;

struct scheduler *scheduler_new(unsigned workers);
void scheduler_free(struct scheduler *j);

/*
 * Starts a capture. The three stay in use until scheduler_finish; only a drained pool lets go of
 * them.
 */
void scheduler_start(struct scheduler *j, const struct decode_config *config,
		     struct sources *sources, struct writer *out);

/* Takes a row of a `chunk` table. */
int scheduler_add(struct scheduler *j, struct table *t, uint32_t row, struct error *err);

/* Waits until the rows of all chunks so far are written. */
void scheduler_drain(struct scheduler *j);

/* The same, at the end of a capture. Fails if a worker did, or if a chunk lacks its last piece. */
int scheduler_finish(struct scheduler *j, struct error *err);

#endif
