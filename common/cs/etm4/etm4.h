/* The native engine for ETMv4 and ETE. */
#ifndef CS_ETM4_ETM4_H
#define CS_ETM4_ETM4_H
#include "cs/etm4/queue.h"

/* One more than any unit's return stack. */
enum { ETM4_RETURNS_MAX = 16 };

/* Where execution stands. */
struct etm4_place {
	uint64_t address;
	enum isa isa;
};

struct etm4_returns {
	struct etm4_place stack[ETM4_RETURNS_MAX];
	unsigned depth;
	bool pop_due;	    /* an indirect branch was taken, and no address has come yet */
	bool suspended;	    /* between a Trace Info and its address */
	const char *spoilt; /* why calls may have gone unseen: the reason of a gap */
};

/* All that one piece of a chunk hands to the next. All zeros is the start. */
struct etm4_state {
	struct etm4_parser parser;
	enum { ETM4_SEEKING_ASYNC, ETM4_SEEKING_INFO, ETM4_DECODING } mode;
	bool has_address, has_context, a64;
	struct etm4_place place;
	struct etm4_returns returns;
	struct etm4_packet awaiting; /* an exception or Q whose address is to come; else ETM4_BAD */
	struct etm4_queue queue;
};

/* A worker's engine. It is all zeros but `flow` at the start. */
struct etm4 {
	struct flow *flow;
	struct etm4_state *state;

	/* The block at `place`, if it is not 0 and the other two are as they were. */
	uint32_t block;
	uint64_t block_epoch, block_generation;

	struct etm4_stride *strides;
};

/* Decodes from `p` to the end of the piece in hand. Returns where the unfinished packet starts. */
const uint8_t *etm4_decode(struct etm4 *e, struct etm4_state *state, const uint8_t *p);
void etm4_free(struct etm4 *e);

/* For the engine's own files. */

/* Makes rows of an element that is committed. */
void etm4_execute(struct etm4 *e, const struct etm4_packet *k);
/* Gives up until the next sync. */
void etm4_lose_sync(struct etm4 *e);
uint32_t etm4_block(struct etm4 *e);
void etm4_enter_block(struct etm4 *e, uint32_t block);

/*
 * The fast path: atoms and addresses, for as long as links lead the way. Returns where it stopped.
 * If it took a packet that it could not finish, `rest` holds what is left; else its `len` is 0.
 */
const uint8_t *etm4_fast_path(struct etm4 *e, const uint8_t *p, const uint8_t *end,
			      struct etm4_packet *rest);
#endif
