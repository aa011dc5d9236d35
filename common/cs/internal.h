/* What the files of cs share. Each section's source file says what it is for. */
#ifndef CS_INTERNAL_H
#define CS_INTERNAL_H
#include "base/capture_info.h"
#include "base/spill.h"
#include "cs/engine_internal.h"
#include "cs/flow/state.h"

/* decoder.c */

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
	/* As in flow_output. The table to park is in `frames`, from this byte on. */
	void (*park)(void *arg, size_t from);
	void (*release)(void *arg, bool suspect);
};

struct decoder *decoder_new(void);
void decoder_free(struct decoder *d);

/* Call these before and after a series of parts, whose rows then share tables. */
void decoder_open(struct decoder *d, const struct decode_config *config,
		  const struct decoder_output *output);
/* With `keeps_counts`, those go on into the next series, which must be of the same capture. */
int decoder_close(struct decoder *d, bool keeps_counts, struct error *err);

void decoder_part(struct decoder *d, const struct chunk_part *part, struct chunk_state *state,
		  struct decode_stats *stats);

/*
 * How many bytes at the end of a part another worker must decode to guess the state after it. They
 * start at a sync. Returns 0 if there is none, or if this engine's state cannot be guessed.
 */
size_t decoder_tail(const struct decode_config *config, const struct chunk_part *part);

/* parked_rows.c */

/* All zeros is empty. */
struct parked_rows {
	struct spill older; /* blocks of frames, each after its length */
	struct buf newest;
};

int parked_rows_add(struct parked_rows *p, const void *frames, size_t len, struct error *err);
/* Writes the rows, and empties `p`. */
int parked_rows_release(struct parked_rows *p, bool suspect, struct writer *out, struct error *err);

/* sources.c */

struct trace_source {
	int32_t cpu, id;
	struct value sink;
	struct cs_unit unit;
	bool per_thread;
	uint32_t number; /* in order of arrival */
	struct decode_stats stats;
};

/* All zeros is empty. */
struct sources {
	VEC(struct trace_source *) list;
	struct keyset keys;
	struct arena arena;
	struct code_stats code;
};

/* The source of a part, which is added if it is new. It never moves. */
struct trace_source *sources_find(struct sources *s, const struct chunk_part *part,
				  struct value sink);
void sources_free(struct sources *s);

/* Whether there was trace, but it gave no rows except gaps and the events around them. */
bool sources_gave_nothing(const struct sources *s);

/* `partial` says that only some of the capture was decoded, so that no finding is a stop. */
void sources_report(struct sources *s, const struct decode_config *config, bool partial,
		    struct findings *findings);

/* Writes a `source` row for each source and a `binary` row for each file. Call it last. */
void sources_summarise(struct sources *s, const struct decode_config *config, struct writer *out);

/* scheduler.c */

/*
 * Without `uses_all`, counting takes on workers only as the trace grows. The last three are for
 * each capture in turn. Change or use them only after scheduler_drain.
 */
struct scheduler *scheduler_new(unsigned workers, bool uses_all, const struct decode_config *config,
				struct sources *sources, struct writer *out);
void scheduler_free(struct scheduler *s);

/* Takes a row of a `chunk` table. */
int scheduler_add(struct scheduler *s, struct table *t, uint32_t row, struct error *err);

/* Waits until the rows of all chunks so far are written. */
void scheduler_drain(struct scheduler *s);
/* The same, and their counts too. */
void scheduler_write_counts(struct scheduler *s);

/* The same, at the end of a capture. Fails if a worker did, or if a chunk lacks its last part. */
int scheduler_finish(struct scheduler *s, struct error *err);

/* capture_units.c */

/* Both copy into the arena. The text is that of --unit. */
int capture_unit_parse(struct capture_unit *unit, const char *text, struct arena *arena,
		       struct error *err);
struct capture_unit capture_unit_from_row(struct table *t, uint32_t row, struct arena *arena);

/* Whether trace from one decodes as trace from the other does. */
bool capture_units_agree(const struct capture_unit *a, const struct capture_unit *b);

/* Gives a chunk the unit's protocol, core, profile, ts_source and registers. */
void capture_unit_describe(const struct capture_unit *unit, struct table *chunk);
/* Removes those from a chunk, and its CPU and sink. */
void capture_unit_forget(struct table *chunk);
#endif
