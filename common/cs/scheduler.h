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

struct jobs;

struct jobs *jobs_new(unsigned workers);
void jobs_free(struct jobs *j);

/*
 * Starts a capture. The three stay in use until jobs_finish; only a drained pool lets go of them.
 */
void jobs_start(struct jobs *j, const struct setting *setting, struct sources *sources,
		struct writer *out);

/* Takes a row of a `chunk` table. */
int jobs_add(struct jobs *j, struct table *t, uint32_t row, struct error *err);

/* Waits until the rows of all chunks so far are written. */
void jobs_drain(struct jobs *j);

/* The same, at the end of a capture. Fails if a worker did, or if a chunk lacks its last piece. */
int jobs_finish(struct jobs *j, struct error *err);

#endif
