/* Holds records back until their turn, and then sends them on as context or fragments. */
#ifndef CAPTURE_PERF_ORDER_INTERNAL_H
#define CAPTURE_PERF_ORDER_INTERNAL_H
#include "capture/perf/aux_internal.h"

struct perf_order_slot {
	uint64_t key, arrival;
	struct perf_held *held;
};

struct perf_order {
	struct capture_reader *reader;
	const struct perf_meta *meta;
	struct perf_aux *aux;
	/* Called before anything is sent, since the metadata must go first. */
	int (*begin)(void *arg, struct error *err);
	void *arg;

	/* Keys are times, or else count rounds. Equal keys keep their order. */
	VEC(struct perf_order_slot) heap;
	uint64_t arrivals;
	size_t held_bytes;
	bool timed;
	uint64_t round;
	uint64_t newest, newest_before_round;
	uint64_t decoded_until; /* the time of the latest fragment that has gone out */

	struct occurrences malformed; /* records that were too short */
};

struct perf_order perf_order_new(struct perf_aux *aux, int (*begin)(void *arg, struct error *err),
				 void *arg);

/* Before each pass over the records. */
void perf_order_rewind(struct perf_order *o);

int perf_order_add_context(struct perf_order *o, const struct perf_record *record,
			   struct error *err);
/* An AUX or AUXTRACE record, once the capture has begun. */
int perf_order_add_trace(struct perf_order *o, const struct perf_record *record, struct error *err);
int perf_order_end_round(struct perf_order *o, struct error *err);
/* Sends all that is held. */
int perf_order_flush(struct perf_order *o, struct error *err);
void perf_order_free(struct perf_order *o);
#endif
