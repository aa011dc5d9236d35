/* A flow's tables: finishing one, counting what it holds, and emptying the caches behind it. */
#include "cs/flow/flow.h"

void flow_init(struct flow *f)
{
	f->rows = row_buffer_new();
	f->entries = entry_columns_new();
	f->table = table_new();
	f->epoch = 1;
}

void flow_free(struct flow *f)
{
	row_buffer_free(f->rows);
	free(f->entries);
	table_free(f->table);
	block_cache_free(&f->blocks);
}

static void count_uses(struct flow *f, struct table *t)
{
	const uint32_t *weights = table_entry_weights(t);

	for (uint32_t i = 0; i < t->entries; i++) {
		const struct flow_entry *s = &f->blocks.shapes[(uint32_t)f->rows->entries[i]];

		f->stats->insns += f->config->summary ? (uint64_t)s->insns * weights[i] : 0;
		if (s->kind != ROW_RANGE || !flow_binary(f, s->region))
			continue;
		struct binary_use *use = code_stats_use(f->code, flow_binary(f, s->region));

		use->ranges += weights[i];
		if (s->flags & ENTRY_SUSPECT)
			occurrences_add(&use->suspect, weights[i], s->start);
	}
}

void flow_flush(struct flow *f)
{
	const struct binary *only = NULL;
	struct table *t = f->table;

	if (!f->rows->count)
		return;
	table_reset(t, "flow", f->rows->count);
	table_set_index(t, f->rows->index, f->rows->entry_count);
	if (!f->config->summary) {
		table_set(t, "capture", value_string(f->config->capture));
		only = entry_columns_fill(f->entries, t, f->rows, &f->blocks);
		row_buffer_fill(f->rows, t);
		f->emit(f->emit_arg, t);
	}
	/* Mostly there is no need to count the rows of each entry. */
	if (only)
		code_stats_use(f->code, only)->ranges += t->rows - f->non_ranges;
	else
		count_uses(f, t);
	f->rows_flushed += f->rows->count;
	row_buffer_clear(f->rows, &f->blocks);
	f->non_ranges = 0;
	f->epoch++;
}

void flow_trim_caches(struct flow *f)
{
	if (LIKELY(!block_cache_full(&f->blocks)))
		return;
	flow_flush(f);
	block_cache_reset(&f->blocks, f->config->machine);
	f->epoch++;
}
