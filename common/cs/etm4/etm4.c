/* The ETMv4 and ETE engine. This file keeps in sync, and turns packets into committed elements. */
#include "cs/engine_internal.h"
#include "cs/etm4/internal.h"

_Static_assert(sizeof(struct etm4_state) <= ENGINE_STATE_BYTES, "the state must fit");

static const struct cs_unit *unit_of(const struct etm4 *e)
{
	return &e->flow->part->unit;
}

/* Gives up until the next sync. */
static void lose_sync(struct etm4 *e)
{
	struct etm4_state *s = e->state;

	etm4_queue_free(&s->queue);
	memset(s, 0, sizeof(*s));
	e->block = 0;
}

static void run_committed(struct etm4 *e)
{
	struct etm4_packet k;

	while (etm4_queue_take(&e->state->queue, unit_of(e), &k)) {
		etm4_execute(e, &k);
		flow_trim_caches(e->flow);
	}
}

static bool add_element(struct etm4 *e, const struct etm4_packet *k)
{
	if (!unit_of(e)->trcidr8) {
		etm4_execute(e, k);
		return true;
	}
	if (!etm4_queue_add(&e->state->queue, k, unit_of(e)))
		return false;
	run_committed(e);
	return true;
}

static bool commit(struct etm4 *e, uint32_t count)
{
	if (!etm4_queue_commit(&e->state->queue, count))
		return false;
	run_committed(e);
	return true;
}

static bool resolve(struct etm4 *e, const struct etm4_packet *k)
{
	const struct etm4_packet atoms = { .type = ETM4_ATOM,
					   .atoms = k->atoms,
					   .atom_count = k->atom_count };
	struct etm4_queue *queue = &e->state->queue;

	if (!unit_of(e)->trcidr8 || (k->atom_count && !add_element(e, &atoms)))
		return false;
	if (!commit(e, k->commit) || !etm4_queue_cancel(queue, k->cancel, unit_of(e)) ||
	    (k->mispredict && !etm4_queue_mispredict(queue)))
		return false;
	run_committed(e);
	return true;
}

static bool complete_awaiting(struct etm4 *e, const struct etm4_packet *address)
{
	struct etm4_packet *awaiting = &e->state->awaiting, whole = *address;

	whole.type = awaiting->type;
	whole.number = awaiting->number;
	whole.address_is_target = awaiting->address_is_target;
	whole.count = awaiting->count;
	memset(awaiting, 0, sizeof(*awaiting));
	return add_element(e, &whole);
}

/* Returns false if the packet is not valid at this point. */
static bool take_packet(struct etm4 *e, const struct etm4_packet *k)
{
	struct etm4_state *s = e->state;

	if (s->awaiting.type && k->type == ETM4_ADDRESS)
		return complete_awaiting(e, k);
	if (s->awaiting.type && etm4_p0_count(k, unit_of(e)))
		return false;
	switch (k->type) {
	case ETM4_BAD:
		return false;
	case ETM4_ASYNC:
	case ETM4_ASIDE:
		return true;
	case ETM4_IGNORE:
		e->flow->stats->padding++;
		return true;
	case ETM4_DISCARD:
	case ETM4_OVERFLOW:
		s->queue.due = 0;
		etm4_queue_cancel(&s->queue, s->queue.depth, unit_of(e));
		run_committed(e);
		if (k->type == ETM4_OVERFLOW)
			flow_loss(e->flow, LOSS_OVERFLOW);
		lose_sync(e);
		return true;
	case ETM4_RESOLUTION:
		return resolve(e, k);
	case ETM4_CYCLE_COUNT:
		/* The count belongs to the newest element that is committed. */
		if (unit_of(e)->trcidr8 && !commit(e, k->commit))
			return false;
		if (k->has_cycles)
			flow_cycles(e->flow, k->cycles);
		return true;
	case ETM4_EXCEPTION:
	case ETM4_Q:
		if (!k->has_address) {
			s->awaiting = *k;
			return true;
		}
		return add_element(e, k);
	default:
		return add_element(e, k);
	}
}

static bool all_zeros(const uint8_t *p, const uint8_t *end)
{
	while (p < end && !*p)
		p++;
	return p == end;
}

/* An A-sync is followed by a Trace Info, though events may come between. */
static void await_info(struct etm4 *e, const struct etm4_packet *k)
{
	struct etm4_state *s = e->state;

	if (k->type == ETM4_TRACE_INFO) {
		s->mode = ETM4_DECODING;
		s->queue.depth = s->queue.unseen = MIN(k->count, unit_of(e)->trcidr8);
		s->returns.suspended = true;
	} else if (k->type == ETM4_EVENT) {
		etm4_execute(e, k);
	} else if (k->type == ETM4_OVERFLOW) {
		flow_loss(e->flow, LOSS_OVERFLOW);
	} else if (k->type == ETM4_IGNORE) {
		e->flow->stats->padding++;
	} else if (k->type != ETM4_ASYNC && k->type != ETM4_DISCARD) {
		flow_skip(e->flow, k->len);
	}
}

/* Takes the packet at `p`, and returns where to go on. */
static const uint8_t *step(struct etm4 *e, const struct etm4_packet *k, const uint8_t *p,
			   const uint8_t *end)
{
	if (k->type == ETM4_ASYNC)
		flow_synced(e->flow);
	if (k->type != ETM4_BAD && e->state->mode == ETM4_SEEKING_INFO) {
		await_info(e, k);
		return p + k->len;
	}
	if (take_packet(e, k))
		return p + k->len;
	lose_sync(e);
	if (e->flow->part->last && all_zeros(p, end)) {
		e->flow->stats->padding += (size_t)(end - p);
		return end;
	}
	/* The search starts with the bad packet, whose zeros may be those of an A-sync. */
	flow_loss(e->flow, LOSS_BAD_PACKET);
	return p;
}

/* Moves `*p` to the next A-sync. Returns false if the part has none. */
static bool seek_async(struct etm4 *e, const uint8_t **p, const uint8_t *end)
{
	bool found;
	const uint8_t *async = etm4_find_async(*p, end, &found);

	if (all_zeros(*p, async))
		e->flow->stats->padding += (size_t)(async - *p);
	else
		flow_skip(e->flow, (size_t)(async - *p));
	*p = async;
	if (found)
		e->state->mode = ETM4_SEEKING_INFO;
	return found;
}

static void look_ahead_for_timestamp(struct etm4 *e, const uint8_t *p, const uint8_t *end)
{
	struct etm4_parser parser = e->state->parser;
	bool synced = e->state->mode != ETM4_SEEKING_ASYNC,
	     informed = e->state->mode == ETM4_DECODING;
	struct etm4_packet k;

	for (;; p += k.len) {
		if (!synced)
			p = etm4_find_async(p, end, &synced);
		if (!synced || !etm4_parse(&parser, unit_of(e), p, end, &k))
			return;
		if (k.type == ETM4_TIMESTAMP && informed)
			break;
		synced = k.type != ETM4_BAD;
		informed = synced && (informed || k.type == ETM4_TRACE_INFO);
	}
	flow_first_timestamp(e->flow, k.value);
}

static const uint8_t *decode(struct engine_call *call, const uint8_t *p)
{
	if (!*call->cache)
		*call->cache = xcalloc(1, sizeof(struct etm4));
	struct etm4 *e = *call->cache;
	struct etm4_state *state = call->state;
	struct flow *f = call->flow;
	const struct cs_unit *u = &call->part->unit;
	const uint8_t *end = chunk_part_end(call->part);
	bool fast = !call->config->plain && !u->trcidr8 && !u->cycle_counts;
	struct etm4_packet k;

	e->flow = f;
	e->state = state;
	e->block = 0;
	if (flow_wants_first_timestamp(f))
		look_ahead_for_timestamp(e, p, end);
	flow_start(f);
	while (p < end) {
		flow_trim_caches(f);
		if (fast && *p >= ETM4_H_EXACT_MATCH && state->has_address && state->has_context &&
		    !state->awaiting.type && !f->state->held_count) {
			p = etm4_fast_path(e, p, end, &k);
			if (k.len) {
				f->at = p - k.len;
				etm4_execute(e, &k);
				continue;
			}
		}
		f->at = p;
		if (state->mode == ETM4_SEEKING_ASYNC && !seek_async(e, &p, end))
			break;
		f->at = p;
		if (!etm4_parse(&state->parser, u, p, end, &k))
			break;
		p = step(e, &k, p, end);
	}
	if (!f->part->last)
		return p;
	/* It is normal for the sink to cut the last packet short. */
	if (all_zeros(p, end))
		f->stats->padding += (size_t)(end - p);
	else
		f->stats->skipped += (size_t)(end - p);
	lose_sync(e);
	return end;
}

static const uint8_t *list(struct engine_call *call, const uint8_t *p)
{
	enum { UNSYNCED_BYTES_IN_ROW = 16 };
	const uint8_t *end = chunk_part_end(call->part);
	struct etm4_state *s = call->state;
	struct buf text = { 0 };
	struct etm4_packet k;

	if (s->mode == ETM4_SEEKING_ASYNC) {
		bool found;
		const uint8_t *async = etm4_find_async(p, end, &found);

		for (size_t len; p < async; p += len) {
			len = MIN((size_t)(async - p), UNSYNCED_BYTES_IN_ROW);
			packet_rows_add(call, p, value_bin(p, len), "I_NOT_SYNC", "",
					CS_PACKET_NOT_SYNCED);
		}
		if (!found)
			return packet_rows_end(call, p, "I_NOT_SYNC", CS_PACKET_NOT_SYNCED);
		s->mode = ETM4_DECODING;
	}
	for (; etm4_parse(&s->parser, &call->part->unit, p, end, &k); p += k.len) {
		text.len = 0;
		etm4_describe(&k, &call->part->unit, &text);
		packet_rows_add(call, p, value_bin(p, k.len), etm4_name(&k), buf_string(&text),
				k.error);
	}
	buf_free(&text);
	return packet_rows_end(call, p, "I_INCOMPLETE_EOT", CS_PACKET_INCOMPLETE);
}

/* A unit that speculates has a queue in its state, which cannot be compared as bytes. */
static size_t tail(const struct chunk_part *part)
{
	/* After a sync, the context and a timestamp come within the least of these. */
	enum { LEAST = 256, STEP = 4096, MOST = 64 << 10 };
	const uint8_t *end = chunk_part_end(part);
	bool found = false;

	for (size_t back = STEP; part->len > LEAST && !part->unit.trcidr8; back *= 2) {
		const uint8_t *async =
			etm4_find_async(end - MIN(back, part->len), end - LEAST, &found);

		if (found)
			return (size_t)(end - async);
		if (back >= MIN(part->len, MOST))
			break;
	}
	return 0;
}

static void free_state(void *state)
{
	etm4_queue_free(&((struct etm4_state *)state)->queue);
}

static void free_cache(void *cache)
{
	if (cache)
		stretches_free(&((struct etm4 *)cache)->stretches);
	free(cache);
}

const struct engine etm4_engine = { decode, list, tail, free_state, free_cache };
