/* One worker's decoder: picks the engine for each part, and encodes its rows as stream frames. */
#include "cs/internal.h"

#include "stream/frame.h"

static const uint8_t *pass_over(struct engine_call *call, const uint8_t *p)
{
	(void)p;
	if (call->flow)
		flow_start(call->flow);
	if (call->flow && call->part->first && call->part->len)
		flow_gap(call->flow, FINDING_UNKNOWN_ID.code, UNKNOWN);
	return chunk_part_end(call->part);
}

/* For the trace of a unit that is not known. */
const struct engine unknown_engine = { .decode = pass_over, .list = pass_over };

/* By protocol, and by whether the user asked for OpenCSD. */
static const struct engine *const engines[PROTOCOL_COUNT][2] = {
#define PROTOCOL(NAME, name, prefix, instructions, usual, second) { &(usual), &(second) },
#include "cs/protocols.def"
};

struct decoder {
	const struct decode_config *config;
	struct flow *flow;
	void *caches[PROTOCOL_COUNT][2]; /* of each of `engines` */
	struct decoder_output output;
	struct writer *packets;
	bool failed;
	struct error error;
};

static void write_table(void *arg, struct table *t)
{
	struct decoder *d = arg;
	struct writer *out = d->output.drain(d->output.arg);

	if (out)
		writer_table(out, t);
	else
		d->failed = d->failed || frame_encode(d->output.frames, t, &d->error);
}

static void park_table(void *arg, struct table *t)
{
	struct decoder *d = arg;
	size_t from = d->output.frames->len;

	d->failed = d->failed || frame_encode(d->output.frames, t, &d->error);
	d->output.park(d->output.arg, from);
	d->output.drain(d->output.arg);
}

static void release_tables(void *arg, bool suspect)
{
	struct decoder *d = arg;

	d->output.release(d->output.arg, suspect);
}

struct decoder *decoder_new(void)
{
	struct decoder *d = xcalloc(1, sizeof(*d));

	d->flow = flow_new((struct flow_output){ write_table, park_table, release_tables, d });
	return d;
}

void decoder_free(struct decoder *d)
{
	if (!d)
		return;
	for (size_t p = 0; p < PROTOCOL_COUNT; p++)
		for (size_t i = 0; i < COUNT_OF(engines[p]); i++)
			if (d->caches[p][i])
				engines[p][i]->free_cache(d->caches[p][i]);
	flow_free(d->flow);
	free(d);
}

bool chunk_state_same(const struct chunk_state *a, const struct chunk_state *b)
{
	return !memcmp((const void *)a, (const void *)b, sizeof(*a));
}

void chunk_state_free(struct chunk_state *state)
{
	if (state->engine && state->engine->free_state)
		state->engine->free_state(state->engine_state);
}

void decoder_open(struct decoder *d, const struct decode_config *config,
		  const struct decoder_output *output)
{
	flow_open(d->flow, config, output->code);
	d->config = config;
	d->output = *output;
	d->failed = false;
	if (config->packets)
		d->packets = writer_to_memory(output->frames);
}

int decoder_close(struct decoder *d, bool keeps_counts, struct error *err)
{
	(keeps_counts ? flow_flush : flow_flush_counts)(d->flow);
	if (d->packets)
		writer_flush(d->packets);
	writer_free(d->packets);
	d->packets = NULL;
	if (d->failed)
		*err = d->error;
	return d->failed ? -1 : 0;
}

size_t decoder_tail(const struct decode_config *config, const struct chunk_part *part)
{
	const struct engine *engine = engines[part->unit.protocol][config->opencsd];

	return engine->tail && !config->packets ? engine->tail(part) : 0;
}

static const uint8_t *decode(const struct engine *engine, struct engine_call *call,
			     const uint8_t *p)
{
	if (!cs_unit_unsupported(&call->part->unit, call->config->opencsd))
		return engine->decode(call, p);
	call->stats->skipped += call->part->len;
	if (call->part->first)
		flow_loss(call->flow, LOSS_UNSUPPORTED);
	return chunk_part_end(call->part);
}

void decoder_part(struct decoder *d, const struct chunk_part *part, struct chunk_state *state,
		  struct decode_stats *stats)
{
	if (part->first)
		state->carry.len = (uint8_t)probe_make_sync(&d->config->probe, &part->unit,
							    state->carry.bytes);
	const uint8_t *p = chunk_part_prepend(part, &state->carry);
	struct engine_call call = {
		.config = d->config,
		.part = part,
		.stats = stats,
		.flow = d->packets ? NULL : d->flow,
		.packets = d->packets,
		.state = state->engine_state,
		.cache = &d->caches[part->unit.protocol][d->config->opencsd],
		.err = &d->error,
	};

	state->engine = engines[part->unit.protocol][d->config->opencsd];
	stats->bytes += part->len;
	if (d->packets) {
		p = state->engine->list(&call, p);
		d->output.drain(d->output.arg);
	} else {
		flow_resume(d->flow, part, &state->flow, stats);
		p = decode(state->engine, &call, p);
		flow_suspend(d->flow);
	}
	d->failed |= !p;
	chunk_part_carry(part, p ? p : chunk_part_end(part), &state->carry);
	if (part->last)
		chunk_state_free(state);
}
