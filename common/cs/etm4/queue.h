/* Speculation: elements wait here until the trace commits them, or takes them back. */
#ifndef CS_ETM4_QUEUE_H
#define CS_ETM4_QUEUE_H
#include "cs/etm4/packet.h"

/* All zeros is empty. */
struct etm4_queue {
	VEC(struct etm4_packet) elements;
	size_t oldest;
	uint32_t depth;	 /* P0 elements that are not resolved, the unseen ones too */
	uint32_t unseen; /* of those, from before the trace began */
	uint32_t due;	 /* of those, committed but not yet taken */
};

/* How many P0 elements the packet stands for, once it has its address. */
uint32_t etm4_p0_count(const struct etm4_packet *k, const struct unit *u);

/* These return false if the trace asks for what cannot be. */
bool etm4_queue_add(struct etm4_queue *q, const struct etm4_packet *k, const struct unit *u);
bool etm4_queue_commit(struct etm4_queue *q, uint32_t count);
bool etm4_queue_cancel(struct etm4_queue *q, uint32_t count, const struct unit *u);
bool etm4_queue_mispredict(struct etm4_queue *q);

/* Takes the oldest element, if nothing can undo it any more. Call until it returns false. */
bool etm4_queue_take(struct etm4_queue *q, const struct unit *u, struct etm4_packet *k);

/* Cancels all, leaving for etm4_queue_take what happened anyway: timestamps and events. */
void etm4_queue_discard(struct etm4_queue *q, const struct unit *u);
void etm4_queue_free(struct etm4_queue *q);
#endif
