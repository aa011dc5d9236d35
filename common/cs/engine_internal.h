/* An engine turns a protocol's packets into rows. protocols.def says which engine has which. */
#ifndef CS_ENGINE_INTERNAL_H
#define CS_ENGINE_INTERNAL_H
#include "cs/flow/flow.h"
#include "stream/writer.h"

enum { ENGINE_STATE_BYTES = 512 };

/* The work on one part of a chunk. */
struct engine_call {
	const struct decode_config *config;
	const struct chunk_part *part;
	struct decode_stats *stats;
	struct flow *flow;	/* takes the rows of `decode`; NULL for `list` */
	struct writer *packets; /* takes the rows of `list` */
	void *state;  /* ENGINE_STATE_BYTES that pass from part to part; zeros in a new chunk */
	void **cache; /* for what the engine keeps from chunk to chunk; NULL at first */
	struct error *err;
	struct chunk_part_locator locator; /* for `list` */
};

/* The last three may be NULL. */
struct engine {
	/* These read from `p` on, and return where an unfinished packet starts; NULL on failure. */
	const uint8_t *(*decode)(struct engine_call *call, const uint8_t *p);
	const uint8_t *(*list)(struct engine_call *call, const uint8_t *p);
	size_t (*tail)(const struct chunk_part *part); /* see decoder_tail */
	void (*free_state)(void *state);
	void (*free_cache)(void *cache);
};

extern const struct engine unknown_engine, etm4_engine, itm_engine, opencsd_engine;

/* Counts a packet that lies at `at` in the part, and writes its row. `text` may be empty. */
void packet_rows_add(struct engine_call *call, const uint8_t *at, struct value bytes,
		     const char *name, const char *text, enum cs_packet_error error);
/* At the end of a chunk, gives the bytes from `p` on a row. Returns what `list` should return. */
const uint8_t *packet_rows_end(struct engine_call *call, const uint8_t *p, const char *name,
			       enum cs_packet_error error);
#endif
