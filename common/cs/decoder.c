#include "cs/decoder.h"

#include "stream/frame.h"

enum {
	/* After a sync, the context and a timestamp come within a few packets. */
	TAIL_LEAST = 256,
	TAIL_MOST = 64 << 10,
	TAIL_STEP = 4096,
};

struct decoder {
	struct flow flow;
	struct etm4 etm4;
	struct decoder_output output;
	struct writer *packets;
	struct opencsd_link *idle_child;
	bool failed;
	struct error error;
};

static void emit_table(void *arg, struct table *t)
{
	struct decoder *d = arg;
	struct writer *out = d->output.drain(d->output.arg);

	if (out)
		writer_table(out, t);
	else
		d->failed = d->failed || frame_encode(d->output.frames, t, &d->error);
}

struct decoder *decoder_new(void)
{
	struct decoder *d = xcalloc(1, sizeof(*d));

	d->flow.emit = emit_table;
	d->flow.emit_arg = d;
	flow_init(&d->flow);
	d->etm4.flow = &d->flow;
	return d;
}

void decoder_free(struct decoder *d)
{
	if (!d)
		return;
	opencsd_link_free(d->idle_child);
	etm4_free(&d->etm4);
	flow_free(&d->flow);
	free(d);
}

bool chunk_state_same(const struct chunk_state *a, const struct chunk_state *b)
{
	return !memcmp((const void *)a, (const void *)b, sizeof(*a));
}

void chunk_state_free(struct chunk_state *state)
{
	etm4_queue_free(&state->etm4.queue);
	opencsd_link_free(state->opencsd);
	state->opencsd = NULL;
}

void decoder_open(struct decoder *d, const struct decode_config *config,
		  const struct decoder_output *output)
{
	d->flow.config = config;
	d->flow.code = output->code;
	d->output = *output;
	d->failed = false;
	if (config->packets)
		d->packets = writer_to_memory(output->frames);
}

int decoder_close(struct decoder *d, struct error *err)
{
	flow_flush(&d->flow);
	if (d->packets)
		writer_flush(d->packets);
	writer_free(d->packets);
	d->packets = NULL;
	if (d->failed)
		*err = d->error;
	return d->failed ? -1 : 0;
}

static bool uses_opencsd(const struct decode_config *config, const struct unit *u)
{
	if (unit_is_etm4(u))
		return config->opencsd;
	return u->protocol != PROTOCOL_ITM && u->protocol != PROTOCOL_UNKNOWN;
}

bool decoder_can_guess(const struct decode_config *config, const struct unit *unit)
{
	return unit_is_etm4(unit) && !unit->trcidr8 && !config->opencsd && !config->packets;
}

size_t decoder_tail(const struct chunk_part *part)
{
	const uint8_t *end = part->data + part->len;
	bool found = false;

	for (size_t back = TAIL_STEP; part->len > TAIL_LEAST; back *= 2) {
		const uint8_t *async =
			etm4_find_async(end - MIN(back, part->len), end - TAIL_LEAST, &found);

		if (found)
			return (size_t)(end - async);
		if (back >= MIN(part->len, TAIL_MOST))
			break;
	}
	return 0;
}

static const uint8_t *list(struct decoder *d, const struct chunk_part *part,
			   struct chunk_state *state, struct decode_stats *stats, const uint8_t *p)
{
	struct packet_rows l = {
		.out = d->packets, .config = d->flow.config, .part = part, .stats = stats
	};

	stats->bytes += part->len;
	if (uses_opencsd(l.config, &part->unit))
		d->failed = d->failed || opencsd_list(&state->opencsd, &l, &d->error);
	else if (unit_is_etm4(&part->unit))
		return packet_rows_etm4(&l, &state->listing, p);
	else if (part->unit.protocol == PROTOCOL_ITM)
		return packet_rows_itm(&l, &state->listing, p);
	return part->data + part->len;
}

static const uint8_t *run_engine(struct decoder *d, const struct chunk_part *part,
				 struct chunk_state *state, const uint8_t *p)
{
	struct flow *f = &d->flow;
	const struct unit *u = &part->unit;

	if (u->protocol == PROTOCOL_UNKNOWN) {
		flow_start(f);
		if (part->first && part->len)
			flow_gap(f, "unknown-id", UNKNOWN);
	} else if (unit_unsupported(u, f->config->opencsd)) {
		f->stats->skipped += part->len;
		if (part->first)
			flow_loss(f, LOSS_UNSUPPORTED);
	} else if (uses_opencsd(f->config, u)) {
		d->failed = d->failed || opencsd_decode(&state->opencsd, f, &d->error);
	} else {
		return unit_is_etm4(u) ? etm4_decode(&d->etm4, &state->etm4, p)
				       : itm_decode(f, &state->itm, p);
	}
	return part->data + part->len;
}

void decoder_piece(struct decoder *d, const struct chunk_part *part, struct chunk_state *state,
		   struct decode_stats *stats)
{
	const uint8_t *p = chunk_part_prepend(part, &state->carry);

	if (part->first && uses_opencsd(d->flow.config, &part->unit)) {
		state->opencsd = d->idle_child;
		d->idle_child = NULL;
	}
	if (d->packets) {
		p = list(d, part, state, stats, p);
		d->output.drain(d->output.arg);
	} else {
		flow_resume(&d->flow, part, &state->flow, stats);
		p = run_engine(d, part, state, p);
		flow_suspend(&d->flow);
	}
	chunk_part_carry(part, p, &state->carry);
	if (part->last && !d->idle_child) {
		d->idle_child = state->opencsd;
		state->opencsd = NULL;
	}
	if (part->last)
		chunk_state_free(state);
}
