/* Holds records back until their turn, and then sends them on as context or fragments. */
#ifndef CAPTURE_PERF_ORDER_H
#define CAPTURE_PERF_ORDER_H
#include "capture/perf/aux.h"
#include "capture/perf/holdback.h"

/* Start with all zeros but the first three. */
struct perf_order {
	struct perf_aux *aux;
	/* Called before anything is sent, since the metadata must go first. */
	int (*begin)(void *arg, struct error *err);
	void *arg;

	/* Keys are times, or else count rounds. */
	struct holdback queue;
	bool timed;
	uint64_t round;
	uint64_t newest, newest_before_round;
	uint64_t decoded_until; /* the time of the latest fragment that has gone out */

	uint64_t malformed, first_malformed; /* records that were too short */
};

/* Before each pass over the records. */
void perf_order_rewind(struct perf_order *o);

int perf_order_add_context(struct perf_order *o, const struct perf_record *record,
			   struct error *err);
/* An AUX or AUXTRACE record, once the capture has begun. */
int perf_order_add_trace(struct perf_order *o, const struct perf_record *record, struct error *err);
int perf_order_end_round(struct perf_order *o, struct error *err);
/* Sends all that is held. */
int perf_order_flush(struct perf_order *o, struct error *err);

void perf_order_count_malformed(struct perf_order *o, uint64_t offset);
void perf_order_free(struct perf_order *o);
#endif
