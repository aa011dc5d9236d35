/*
 * The ITM engine. A local timestamp comes after the packets that it dates, so packets wait in a
 * queue until one does, and only then become rows.
 */
#include "cs/engine_internal.h"
#include "cs/itm/dwt.h"
#include "cs/itm/reader.h"

/* With so many packets and no timestamp, none is coming. */
enum { QUEUE_MAX = 4096, GLOBAL_LOW_BITS = 26 };

struct queued {
	struct itm_packet packet;
	uint64_t offset; /* in the capture; only for a loss */
	uint64_t global; /* the global timestamp before it, or UNKNOWN */
};

struct itm_state {
	struct itm_reader reader;
	VEC(struct queued) queue;

	bool has_local;
	uint64_t local; /* the sum of the local timestamps */

	bool has_global;
	bool awaits_high; /* `low` has wrapped, and the packet with the new high bits is to come */
	uint64_t global, low;
};

_Static_assert(sizeof(struct itm_state) <= ENGINE_STATE_BYTES, "the state must fit");

/* The time that a local timestamp gives to the queue. */
struct date {
	uint64_t ticks; /* or UNKNOWN */
	const char *delayed;
};

static unsigned prescale_of(const struct engine_call *call)
{
	/* TSPrescale is bits 9:8 of ITM_TCR. */
	return call->config->probe.prescale ? call->config->probe.prescale
					    : 1U << 2 * bits(call->part->unit.itmtcr, 9, 8);
}

/* Adds the row that starts with this packet, and returns the packet after its last. */
static const struct queued *add_row(struct engine_call *call, const struct queued *q,
				    const struct queued *end, struct value *details)
{
	const struct itm_packet *k = &q->packet;
	struct dwt_access access = { 0 };

	if (k->type == ITM_OVERFLOW) {
		flow_loss_in_sync(call->flow, LOSS_OVERFLOW, q->offset);
	} else if (k->type == ITM_SOFTWARE) {
		details[DETAIL_CHANNEL] = value_uint(k->source);
		details[DETAIL_VALUE] = value_uint(k->value);
		details[DETAIL_SIZE] = value_uint(8 * (k->len - 1));
		flow_event(call->flow, CS_ROW_STIMULUS, details);
	} else if (!dwt_is_data_trace(k)) {
		dwt_add_row(call->flow, k, details);
	} else {
		while (q < end && dwt_is_data_trace(&q->packet) &&
		       dwt_access_join(&access, &q->packet))
			q++;
		dwt_add_access(call->flow, call->config, &access, details);
		return q;
	}
	return q + 1;
}

/* Makes rows of the first `count` packets of the queue. */
static void release(struct engine_call *call, size_t count, struct date date)
{
	struct itm_state *s = call->state;

	if (!count)
		return;
	const struct queued *end = s->queue.at + count;

	for (const struct queued *q = s->queue.at; q < end;) {
		struct value details[DETAIL_COUNT] = {
			[DETAIL_DELAYED] = value_string(date.delayed),
			[DETAIL_GLOBAL_TS] = value_known(q->global),
		};

		flow_trim_caches(call->flow);
		flow_packet(call->flow, call->part->data);
		if (s->has_local)
			flow_date(call->flow, date.ticks, prescale_of(call));
		else
			flow_date(call->flow, q->global, 1);
		q = add_row(call, q, end, details);
	}
	s->queue.len -= count;
	memmove(s->queue.at, end, s->queue.len * sizeof(*end));
}

static void release_undated(struct engine_call *call, bool more_may_come)
{
	struct itm_state *s = call->state;
	size_t count = s->queue.len;

	/* An access whose value is still to come stays whole. */
	while (more_may_come && count && s->queue.len - count < 2 &&
	       dwt_is_data_trace(&s->queue.at[count - 1].packet) &&
	       s->queue.at[count - 1].packet.source < DWT_DATA_VALUE)
		count--;
	release(call, count, (struct date){ UNKNOWN, NULL });
}

static void take_local_time(struct engine_call *call, const struct itm_packet *k)
{
	static const char *const delays[] = { NULL, "timestamp", "packet", "both" };
	struct itm_state *s = call->state;

	s->has_local = true;
	s->local += k->value;
	call->stats->timestamps++;
	release(call, s->queue.len, (struct date){ s->local, delays[k->source] });
}

static void take_global_time(struct itm_state *s, const struct itm_packet *k)
{
	uint64_t high = s->global >> GLOBAL_LOW_BITS;

	if (k->type == ITM_GLOBAL_TIME_HIGH) {
		high = k->value;
		s->awaits_high = false;
	} else {
		/* The bits that a short packet leaves out have not changed. */
		uint64_t mask =
			bits(UINT64_MAX, MIN(7 * ((unsigned)k->len - 1), GLOBAL_LOW_BITS) - 1, 0);

		s->low = (s->low & ~mask) | (k->value & mask);
		s->awaits_high |= bits(k->value, 27, 27);
	}
	if (s->awaits_high)
		return;
	s->has_global |= k->type == ITM_GLOBAL_TIME_LOW || s->low;
	s->global = high << GLOBAL_LOW_BITS | s->low;
}

static void enqueue(struct engine_call *call, const uint8_t *at, const struct itm_packet *k)
{
	struct itm_state *s = call->state;
	uint64_t offset = k->type == ITM_OVERFLOW
				  ? chunk_part_offset(call->part, &call->locator, at)
				  : UNKNOWN;

	VEC_PUSH(&s->queue, (struct queued){ *k, offset, s->has_global ? s->global : UNKNOWN });
	if (s->queue.len == QUEUE_MAX)
		release_undated(call, true);
}

/* Any timestamp for the queue is lost with the bytes. */
static void skip(struct engine_call *call, const uint8_t *at, size_t len)
{
	release_undated(call, false);
	flow_packet(call->flow, at);
	flow_date(call->flow, UNKNOWN, 1);
	flow_skip(call->flow, len);
}

static void take_packet(struct engine_call *call, const uint8_t *at, const struct itm_packet *k)
{
	if (k->type == ITM_PADDING)
		call->stats->padding += k->len;
	else if (!itm_is_valid(k))
		skip(call, at, k->len);
	else if (k->undefined)
		call->stats->skipped += k->len;
	else if (k->type == ITM_LOCAL_TIME)
		take_local_time(call, k);
	else if (k->type == ITM_GLOBAL_TIME_LOW || k->type == ITM_GLOBAL_TIME_HIGH)
		take_global_time(call->state, k);
	else if (k->type != ITM_ASYNC && k->type != ITM_EXTENSION)
		enqueue(call, at, k);
}

static bool must_decide(const struct chunk_part *part)
{
	return part->last || part->paused;
}

static const uint8_t *decode(struct engine_call *call, const uint8_t *p)
{
	const struct chunk_part *part = call->part;
	const uint8_t *end = chunk_part_end(part);
	struct itm_state *s = call->state;
	struct itm_packet k;

	flow_start(call->flow);
	for (bool aligned = s->reader.aligned; itm_read(&s->reader, p, end, must_decide(part), &k);
	     aligned = s->reader.aligned, p += k.len) {
		if (!aligned && s->reader.aligned) {
			flow_packet(call->flow, p);
			flow_synced(call->flow);
		}
		take_packet(call, p, &k);
	}
	/* Where there are timestamps, one follows its packets at once. */
	if (part->last || (part->paused && !s->has_local))
		release_undated(call, !part->last);
	flow_confirm(call->flow); /* No row depends on code, so none need wait to be proved. */
	if (!part->last)
		return p;
	if (p < end && !*p)
		call->stats->padding += (size_t)(end - p);
	else if (s->reader.aligned)
		call->stats->skipped += (size_t)(end - p);
	else
		skip(call, p, (size_t)(end - p));
	return end;
}

static const uint8_t *list(struct engine_call *call, const uint8_t *p)
{
	static const enum cs_packet_error errors[ITM_TYPES] = {
		[ITM_UNSYNCED] = CS_PACKET_NOT_SYNCED,
		[ITM_RESERVED] = CS_PACKET_RESERVED,
		[ITM_BAD_SEQUENCE] = CS_PACKET_BAD_SEQUENCE,
		[ITM_PADDING] = CS_PACKET_NOT_SYNCED,
	};
	struct itm_state *s = call->state;
	struct buf text = { 0 };
	struct itm_packet k;

	s->reader.trusts_valid = true;
	for (bool aligned = s->reader.aligned;
	     itm_read(&s->reader, p, chunk_part_end(call->part), must_decide(call->part), &k);
	     aligned = s->reader.aligned, p += k.len) {
		call->stats->syncs += !aligned && s->reader.aligned && k.type != ITM_ASYNC;
		text.len = 0;
		itm_describe(&k, &text);
		packet_rows_add(call, p, value_bin(p, k.len), itm_name(&k), buf_string(&text),
				errors[k.type]);
	}
	buf_free(&text);
	return packet_rows_end(call, p, "ITM_INCOMPLETE_EOT", CS_PACKET_INCOMPLETE);
}

static void free_state(void *state)
{
	VEC_FREE(&((struct itm_state *)state)->queue);
}

const struct engine itm_engine = { .decode = decode, .list = list, .free_state = free_state };
