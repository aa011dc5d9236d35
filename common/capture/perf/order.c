/* Puts the records of a perf.data in order. */
#include "capture/perf/internal.h"

#include "base/heap.h"

enum { HELD_BYTES_MAX = 24 << 20, HELD_RECORDS_MAX = 1 << 18, SLOT_BYTES = 48 };

/* A record that is held back. For an AUXTRACE record, the bytes are a `struct held_payload`. */
struct perf_held {
	uint64_t offset;
	uint32_t type, len;
	uint16_t misc;
	uint8_t bytes[];
};

struct held_payload {
	int buffer;
	struct aux_payload payload;
};

struct perf_order perf_order_new(struct perf_aux *aux, int (*begin)(void *arg, struct error *err),
				 void *arg)
{
	return (struct perf_order){ aux->reader, aux->meta, aux, begin, .arg = arg };
}

static bool precedes(const struct perf_order_slot *a, const struct perf_order_slot *b)
{
	return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}

static int send_held(struct perf_order *o, const struct perf_held *h, struct error *err)
{
	struct perf_record record = { h->type, h->misc, cursor_over(h->bytes, h->len),
				      .offset = h->offset };
	struct held_payload stored;
	struct aux_record aux;
	int n;

	switch (h->type) {
	case PERF_AUXTRACE:
		memcpy(&stored, h->bytes, sizeof(stored));
		return perf_aux_yield_payload(o->aux, stored.buffer, stored.payload, err);
	case PERF_AUX:
		if ((n = perf_aux_parse_record(o->aux, &record, &aux, err)) < 0)
			return -1;
		if (o->timed)
			o->decoded_until = MAX(o->decoded_until, aux.time);
		return perf_aux_yield_record(o->aux, n, aux, err);
	default:
		n = perf_sideband_send(o->meta, &record, err);
		occurrences_add(&o->malformed, n > 0, h->offset);
		return MIN(n, 0);
	}
}

/* Sends the first item if its key is at most `limit`. Returns 1 if there was none. */
static int release_one(struct perf_order *o, uint64_t limit, struct error *err)
{
	if (o->begin(o->arg, err))
		return -1;
	if (!o->heap.len || o->heap.at[0].key > limit)
		return 1;
	struct perf_held *h = o->heap.at[0].held;

	HEAP_POP(&o->heap, precedes);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no record is in the heap twice. */
	o->held_bytes -= SLOT_BYTES + sizeof(*h) + h->len;
	int status = send_held(o, h, err);

	free(h);
	return status;
}

static int release(struct perf_order *o, uint64_t limit, struct error *err)
{
	int status;

	while (!(status = release_one(o, limit, err)))
		;
	return MIN(status, 0);
}

static int hold(struct perf_order *o, const struct perf_record *record, uint64_t key,
		struct error *err)
{
	struct perf_held *h = xmalloc(sizeof(*h) + record->body.left);

	*h = (struct perf_held){ record->offset, record->type, (uint32_t)record->body.left,
				 record->misc };
	if (h->len)
		memcpy(h->bytes, record->body.at, h->len);
	HEAP_PUSH(&o->heap, precedes, (struct perf_order_slot){ key, o->arrivals++, h });
	o->held_bytes += SLOT_BYTES + sizeof(*h) + h->len;
	o->newest = MAX(o->newest, key);
	while (o->held_bytes > HELD_BYTES_MAX)
		if (release_one(o, UINT64_MAX, err) < 0)
			return -1;
	return 0;
}

static uint64_t key_of(const struct perf_order *o, const struct perf_record *record)
{
	if (o->timed) {
		uint64_t time = perf_meta_trailer(o->meta, record).time;

		return time == UNKNOWN ? o->newest : time;
	}
	/* One ring is in order. With several, a map may lie in a later one than the trace. */
	return 2 * o->round + (record->type == PERF_AUX && o->aux->buffers.len > 1);
}

/* A ring's record can be overtaken only by those read in the same round or the next. */
int perf_order_end_round(struct perf_order *o, struct error *err)
{
	uint64_t safe = o->newest_before_round;
	bool must_release = o->reader->info.live || o->aux->records_held > HELD_RECORDS_MAX;

	o->newest_before_round = o->newest;
	if (!o->round++ || !must_release)
		return 0;
	return release(o, safe, err);
}

int perf_order_add_context(struct perf_order *o, const struct perf_record *record,
			   struct error *err)
{
	uint64_t key = key_of(o, record);

	if (key && key < o->decoded_until)
		findings_raise(&o->reader->findings, &FINDING_LATE_RECORD, NULL, 1, record->offset,
			       "Records about tasks or mappings came after the trace that they "
			       "apply to had been passed on, so some rows may lack them.");
	return hold(o, record, key, err);
}

static int add_spe(struct perf_order *o, const struct perf_record *record, struct error *err)
{
	struct held_payload stored = { 0 };
	struct perf_record stand_in = { .type = PERF_AUXTRACE,
					.body = cursor_over(&stored, sizeof(stored)) };
	struct aux_record aux;

	if (record->type == PERF_AUX) {
		int buffer = perf_aux_parse_record(o->aux, record, &aux, err);

		if (buffer < 0)
			return -1;
		/* Each SPE PMU has an event of its own. */
		const struct perf_id *id = perf_meta_trailer(o->meta, record).id;

		if (id)
			o->aux->buffers.at[buffer].period = o->meta->events.at[id->event].period;
		perf_aux_keep_record(o->aux, buffer, aux);
		if (o->timed && aux.time != UNKNOWN)
			o->newest = MAX(o->newest, aux.time);
		return 0;
	}
	stored.buffer = perf_aux_parse_payload(o->aux, record, true, &stored.payload, err);
	if (stored.buffer < 0)
		return -1;
	o->aux->payload_bytes += stored.payload.end - stored.payload.start - record->payload_size;
	/* Payloads keep their order, and wait a round for AUX records that trail them. */
	return hold(o, &stand_in,
		    o->timed ? o->newest + (o->newest < UINT64_MAX) : 2 * o->round + 1, err);
}

int perf_order_add_trace(struct perf_order *o, const struct perf_record *record, struct error *err)
{
	if (o->reader->info.trace == CAPTURE_SPE)
		return add_spe(o, record, err);
	return record->type == PERF_AUX ? hold(o, record, key_of(o, record), err) : 0;
}

int perf_order_flush(struct perf_order *o, struct error *err)
{
	o->round = o->newest = o->newest_before_round = 0;
	return release(o, UINT64_MAX, err);
}

void perf_order_free(struct perf_order *o)
{
	VEC_EACH(slot, &o->heap)
		free(slot->held);
	VEC_FREE(&o->heap);
}
