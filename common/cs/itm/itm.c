#include "cs/itm/itm.h"

static void add_data(struct flow *f, const struct itm_packet *k)
{
	bool software = k->type == ITM_SOFTWARE;
	struct value details[DETAILS] = {
		[DETAIL_VALUE] = value_uint(k->value),
		[DETAIL_SIZE] = value_uint(8 * (k->len - 1)),
	};

	details[software ? DETAIL_CHANNEL : DETAIL_NUMBER] = value_uint(k->source);
	if (!software)
		details[DETAIL_NAME] = value_string("dwt");
	flow_event(f, ROW_STIMULUS, details);
}

const uint8_t *itm_decode(struct flow *f, struct itm_parser *parser, const uint8_t *p)
{
	const uint8_t *end = f->part->data + f->part->len;
	struct itm_packet k;

	flow_start(f);
	for (; itm_parse(parser, p, end, &k); p += k.len) {
		f->at = p;
		flow_trim_caches(f);
		if (k.type == ITM_UNSYNCED && !*p && !p[k.len - 1]) {
			f->stats->padding += k.len;
		} else if (k.type < ITM_ASYNC) {
			parser->synced = false;
			flow_skip(f, k.len);
		} else if (k.type == ITM_ASYNC) {
			flow_synced(f);
		} else if (k.type == ITM_OVERFLOW) {
			flow_loss(f, LOSS_OVERFLOW);
			/* ITM goes on without a sync, so later damage needs a gap of its own. */
			f->state->excused = false;
		} else if (k.type == ITM_LOCAL_TIME) {
			flow_timestamp(f, parser->ticks);
		} else if (k.type == ITM_SOFTWARE || k.type == ITM_HARDWARE) {
			add_data(f, &k);
		}
	}
	if (!f->part->last)
		return p;
	f->stats->skipped += (size_t)(end - p);
	return end;
}
