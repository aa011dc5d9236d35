/* What the files of the ETMv4 and ETE engine share. */
#ifndef CS_ETM4_INTERNAL_H
#define CS_ETM4_INTERNAL_H
#include "cs/etm4/packet.h"
#include "cs/etm4/stretches.h"
#include "cs/flow/state.h"

/* Elements wait here until the trace commits or cancels them. All zeros is empty. */
struct etm4_queue {
	VEC(struct etm4_packet) elements;
	size_t oldest;
	uint32_t depth;	 /* P0 elements that are not resolved, the unseen ones too */
	uint32_t unseen; /* of those, from before the trace began */
	uint32_t due;	 /* of those, committed but not yet taken */
};

/* How many P0 elements the packet stands for, once it has its address. */
uint32_t etm4_p0_count(const struct etm4_packet *k, const struct cs_unit *u);

/* These return false if the trace asks for something impossible. */
bool etm4_queue_add(struct etm4_queue *q, const struct etm4_packet *k, const struct cs_unit *u);
bool etm4_queue_commit(struct etm4_queue *q, uint32_t count);
bool etm4_queue_cancel(struct etm4_queue *q, uint32_t count, const struct cs_unit *u);
bool etm4_queue_mispredict(struct etm4_queue *q);

/* Takes the oldest element, if nothing can undo it any more. Call until it returns false. */
bool etm4_queue_take(struct etm4_queue *q, const struct cs_unit *u, struct etm4_packet *k);

void etm4_queue_free(struct etm4_queue *q);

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
	bool pop_due;	/* an indirect branch was taken, and no address has come yet */
	bool suspended; /* between a Trace Info and its address */
	const char *
		gap_reason; /* if calls may have gone unseen, the reason of the gap that hid them */
};

/* All that one part of a chunk hands to the next. All zeros is the start. */
struct etm4_state {
	struct etm4_parser parser;
	enum { ETM4_SEEKING_ASYNC, ETM4_SEEKING_INFO, ETM4_DECODING } mode;
	bool has_address, has_context, a64;
	struct etm4_place place;
	struct etm4_returns returns;
	struct etm4_packet awaiting; /* an exception or Q whose address is to come; else ETM4_BAD */
	struct etm4_queue queue;
};

/* What one atom packet did at one block, in the current table. See fast_path.c. */
struct etm4_stride {
	uint64_t key;
	uint32_t next;			/* the block that it led to */
	uint16_t index[ETM4_ATOMS_MAX]; /* the entry of each of its rows */
};

enum { ETM4_STRIDES = 512, ETM4_STRETCH_LOOKAHEAD = 64, ETM4_UNCONFIRMED_MAX = 4096 };

/* What a worker keeps from chunk to chunk. */
struct etm4 {
	struct etm4_stride strides[ETM4_STRIDES];
	struct sequence *unconfirmed[ETM4_UNCONFIRMED_MAX]; /* see count_path.c */
	struct stretches stretches;
	struct flow *flow;
	struct etm4_state *state;
	const uint16_t *stated; /* the row buffer's end at the fast path's last address, or NULL */

	/* The block at `place`, or 0. It holds until the flow's epoch or the view changes. */
	uint32_t block;
	uint64_t block_epoch, block_generation;
};

/* Makes rows of an element that is committed. */
void etm4_execute(struct etm4 *e, const struct etm4_packet *k);
/* Returns the block where execution stands; the other moves execution to a block's start. */
uint32_t etm4_block(struct etm4 *e);
void etm4_enter_block(struct etm4 *e, uint32_t block);

/*
 * Takes atoms and addresses for as long as links lead the way, and returns where it stopped. If it
 * took a packet that it could not finish, `rest` holds what is left; else `rest->len` is 0.
 */
const uint8_t *etm4_fast_path(struct etm4 *e, const uint8_t *p, const uint8_t *end,
			      struct etm4_packet *rest);
/* The same for A64 code, where rows are counted. It stops only between packets. */
const uint8_t *etm4_count_path(struct etm4 *e, const uint8_t *p, const uint8_t *end);
/* The same for A64 code, where ranges are joined. */
const uint8_t *etm4_stretch_path(struct etm4 *e, const uint8_t *p, const uint8_t *end,
				 struct etm4_packet *rest);
#endif
