#include "cs/sources.h"

struct source *sources_find(struct sources *s, const struct chunk_part *part, struct value sink)
{
	const uint64_t key[] = { (uint64_t)part->cpu, (uint64_t)part->id, part->unit.protocol,
				 value_hash(sink) };
	uint32_t number = keyset_add(&s->keys, key, sizeof(key), NULL);

	if (number == s->list.len) {
		struct source *source = ARENA_ARRAY(&s->arena, struct source, 1);

		*source = (struct source){ part->cpu,  part->id,       value_copy(sink, &s->arena),
					   part->unit, part->tid >= 0, number,
					   { 0 } };
		VEC_PUSH(&s->list, source);
	}
	return s->list.at[number];
}

void sources_free(struct sources *s)
{
	VEC_FREE(&s->list);
	keyset_free(&s->keys);
	arena_free(&s->arena);
	code_stats_free(&s->code);
}

bool sources_gave_nothing(const struct sources *s)
{
	struct decode_stats all = { 0 };

	VEC_EACH(source, &s->list)
		decode_stats_add(&all, &(*source)->stats);
	return all.bytes && all.rows == all.asides && (all.losses || !all.rows);
}

static void write_source(const struct source *source, const struct decode_config *config,
			 struct writer *out)
{
	const struct decode_stats *t = &source->stats;
	uint64_t unclaimed = source->unit.protocol == PROTOCOL_UNKNOWN ? t->bytes : 0;
	uint64_t rest = t->unsynced + t->skipped + t->padding + unclaimed;

	writer_row(out, "source");
	writer_set(out, "capture", value_string(config->capture));
	writer_set(out, "cpu", value_id(source->cpu));
	writer_set(out, "id", value_id(source->id));
	writer_set(out, "sink", source->sink);
	writer_set(out, "protocol", value_string(protocol_name(source->unit.protocol)));
	writer_set(out, "bytes", value_uint(t->bytes));
	/* STM counts in nibbles, so a byte may be in two of its packets. */
	writer_set(out, "decoded", value_uint(t->bytes - MIN(rest, t->bytes)));
	writer_set(out, "unsynced", value_uint(t->unsynced));
	writer_set(out, "skipped", value_uint(t->skipped));
	writer_set(out, "padding", value_uint(t->padding));
	writer_set(out, "unclaimed", value_uint(unclaimed));
	writer_set(out, "rows", value_uint(t->rows - t->asides));
	writer_set(out, "insns", value_uint(t->insns));
	if (t->first_time) {
		writer_set_hinted(out, "first_time", value_uint(t->first_time), HINT_TIME);
		writer_set_hinted(out, "last_time", value_uint(t->last_time), HINT_TIME);
	}
}

static int by_cpu_and_id(const void *pa, const void *pb)
{
	const struct source *a = *(struct source *const *)pa, *b = *(struct source *const *)pb;

	if (a->cpu != b->cpu)
		return COMPARE((uint32_t)a->cpu, (uint32_t)b->cpu);
	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->number, b->number);
}

struct needed {
	const struct binary *binary;
	uint64_t ranges;
};

/* Workers number the binaries in the order that they meet them, which is chance. */
static int by_ranges_and_name(const void *pa, const void *pb)
{
	const struct needed *a = pa, *b = pb;

	return a->ranges != b->ranges ? COMPARE(b->ranges, a->ranges)
				      : strcmp(a->binary->dso, b->binary->dso);
}

void sources_summarise(struct sources *s, const struct decode_config *config, struct writer *out)
{
	VEC(struct needed) needed = { 0 };
	const struct binary *binary;

	VEC_SORT(&s->list, by_cpu_and_id);
	VEC_EACH(source, &s->list)
		if ((*source)->stats.bytes)
			write_source(*source, config, out);
	for (uint32_t number = 0; (binary = machine_binary(config->machine, number)); number++)
		VEC_PUSH(&needed,
			 (struct needed){ binary, code_stats_use(&s->code, binary)->ranges });
	VEC_SORT(&needed, by_ranges_and_name);
	VEC_EACH(n, &needed) {
		writer_row(out, "binary");
		writer_set(out, "capture", value_string(config->capture));
		writer_set(out, "dso", value_string(n->binary->dso));
		writer_set(out, "build_id", value_string(n->binary->build_id));
		writer_set(out, "image", value_string(n->binary->image));
		writer_set(out, "state",
			   value_string(machine_binary_state(config->machine, n->binary)));
		writer_set(out, "rows", value_uint(n->ranges));
	}
	VEC_FREE(&needed);
}
