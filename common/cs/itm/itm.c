/* The ITM engine: a stimulus row for each write by software, and for each packet of the DWT. */
#include "cs/engine_internal.h"
#include "cs/itm/packet.h"

_Static_assert(sizeof(struct itm_parser) <= ENGINE_STATE_BYTES, "the state must fit");

static const uint8_t *decode(struct engine_call *call, const uint8_t *p)
{
	const uint8_t *end = chunk_part_end(call->part);
	struct itm_parser *parser = call->state;
	struct flow *f = call->flow;
	struct itm_packet k;

	flow_start(f);
	for (; itm_parse(parser, p, end, &k); p += k.len) {
		flow_packet(f, p);
		if (k.type == ITM_UNSYNCED && !*p && !p[k.len - 1]) {
			call->stats->padding += k.len;
		} else if (k.type < ITM_ASYNC) {
			parser->synced = false;
			flow_skip(f, k.len);
		} else if (k.type == ITM_ASYNC) {
			flow_synced(f);
		} else if (k.type == ITM_OVERFLOW) {
			flow_loss_in_sync(f, LOSS_OVERFLOW);
		} else if (k.type == ITM_LOCAL_TIME) {
			flow_timestamp(f, parser->ticks);
		} else if (k.type == ITM_SOFTWARE || k.type == ITM_HARDWARE) {
			bool software = k.type == ITM_SOFTWARE;
			struct value details[DETAIL_COUNT] = {
				[DETAIL_VALUE] = value_uint(k.value),
				[DETAIL_SIZE] = value_uint(8 * (k.len - 1)),
			};

			details[software ? DETAIL_CHANNEL : DETAIL_NUMBER] = value_uint(k.source);
			if (!software)
				details[DETAIL_NAME] = value_string("dwt");
			flow_event(f, CS_ROW_STIMULUS, details);
		}
	}
	if (!call->part->last)
		return p;
	call->stats->skipped += (size_t)(end - p);
	return end;
}

static const uint8_t *list(struct engine_call *call, const uint8_t *p)
{
	static const enum cs_packet_error errors[ITM_TYPES] = { CS_PACKET_NOT_SYNCED,
								CS_PACKET_RESERVED,
								CS_PACKET_BAD_SEQUENCE };
	struct buf text = { 0 };
	struct itm_packet k;

	for (; itm_parse(call->state, p, chunk_part_end(call->part), &k); p += k.len) {
		text.len = 0;
		itm_describe(&k, &text);
		packet_rows_add(call, p, value_bin(p, k.len), itm_name(&k), buf_string(&text),
				errors[k.type]);
	}
	buf_free(&text);
	return packet_rows_end(call, p, "ITM_INCOMPLETE_EOT", CS_PACKET_INCOMPLETE);
}

const struct engine itm_engine = { .decode = decode, .list = list };
