/* A flow's tables: finishing one, counting what it holds, and emptying the caches behind it. */
#include "cs/flow/internal.h"

struct flow *flow_new(struct flow_output output)
{
	struct flow *f = xcalloc(1, sizeof(*f));

	block_cache_init(&f->blocks);
	f->rows = row_buffer_new();
	f->columns = entry_columns_new();
	f->table = table_new();
	f->unconfirmed = table_new();
	f->output = output;
	f->epoch = 1;
	return f;
}

void flow_open(struct flow *f, const struct decode_config *config, struct code_stats *code)
{
	f->config = config;
	f->rows->for_stacks = config->for_stacks && !config->counts;
	f->code = code;
}

void flow_free(struct flow *f)
{
	row_buffer_free(f->rows);
	free(f->columns);
	tally_free(&f->tally);
	table_free(f->table);
	table_free(f->unconfirmed);
	VEC_FREE(&f->suspects);
	block_cache_free(&f->blocks);
	free(f);
}

void flow_count_use(struct flow *f, uint32_t edge, uint64_t times)
{
	const struct flow_entry *s = &f->blocks.entries[edge];

	if (f->config->summary)
		f->stats->insns += s->insns * times;
	if (s->kind != CS_ROW_RANGE || !flow_binary(f, s->region))
		return;
	struct code_use *use = code_stats_use(f->code, flow_binary(f, s->region));

	use->ranges += times * (1 + flow_entry_joined(s));
	if (s->flags & ENTRY_IMPLAUSIBLE)
		code_use_doubt(&use->implausible, times, s->start);
}

static void count_uses(struct flow *f, struct table *t)
{
	const uint32_t *weights = table_entry_weights(t);
	size_t regions = keyset_count(&f->blocks.view.regions);
	uint64_t *ranges = arena_zero(&t->arena, regions * sizeof(*ranges));

	for (uint32_t i = 0; i < t->entries; i++) {
		uint32_t edge = (uint32_t)f->rows->entry_edges[i];
		const struct flow_entry *s = &f->blocks.entries[edge];

		if (LIKELY(s->kind == CS_ROW_RANGE && !(s->flags & ENTRY_IMPLAUSIBLE) &&
			   !f->config->summary))
			ranges[s->region] += weights[i] * (1 + flow_entry_joined(s));
		else
			flow_count_use(f, edge, weights[i]);
	}
	for (size_t region = 0; region < regions; region++)
		if (ranges[region] && flow_binary(f, (uint16_t)region))
			code_stats_use(f->code, flow_binary(f, (uint16_t)region))->ranges +=
				ranges[region];
}

void flow_flush(struct flow *f)
{
	const struct machine_binary *only = NULL;
	struct table *t = f->table;

	if (!f->rows->count)
		return;
	flow_park(f);
	table_reset(t, "flow", f->rows->count);
	table_set_index(t, f->rows->index, f->rows->entry_count);
	if (!f->config->summary) {
		table_set(t, "capture", value_string(f->config->capture));
		only = entry_columns_fill(f->columns, t, f->rows, &f->blocks);
		row_buffer_fill(f->rows, t);
	}
	/* With one binary, which is usual, there is no need to count the rows of each entry. */
	if (only)
		code_stats_use(f->code, only)->ranges += t->rows - f->non_ranges + f->joined;
	else
		count_uses(f, t);
	f->rows_flushed += f->rows->count;
	if (!f->config->summary)
		flow_offer_table(f);
	/* Joined rows come from a path that has data of its own. */
	if (!f->joined)
		row_buffer_warm(f->rows, &f->blocks);
	row_buffer_clear(f->rows, &f->blocks);
	f->joined = f->non_ranges = 0;
	f->epoch++;
}

void flow_flush_counts(struct flow *f)
{
	flow_flush(f);
	tally_write(f);
}

void flow_trim_caches(struct flow *f)
{
	if (UNLIKELY(tally_is_full(&f->tally)))
		flow_flush_counts(f);
	if (LIKELY(!block_cache_full(&f->blocks)))
		return;
	flow_flush_counts(f);
	block_cache_reset(&f->blocks, f->config->machine);
	f->epoch++;
}

void flow_packet(struct flow *f, const uint8_t *at)
{
	f->at = at;
	flow_trim_caches(f);
}
