#include "cs/sources_internal.h"

#include "stream/account.h"

struct trace_source *sources_find(struct sources *s, const struct chunk_part *part,
				  struct value sink)
{
	const uint64_t key[] = { (uint64_t)part->cpu, (uint64_t)part->id, part->unit.protocol,
				 value_hash(sink) };
	uint32_t number = keyset_add(&s->keys, key, sizeof(key), NULL);

	if (number == s->list.len) {
		struct trace_source *source = ARENA_ARRAY(&s->arena, struct trace_source, 1);

		*source = (struct trace_source){
			part->cpu,  part->id,	    value_copy(sink, &s->arena),
			part->unit, part->tid >= 0, .number = number
		};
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
	return all.bytes && all.rows == all.side_rows && (all.losses || !all.rows);
}

static void write_source(const struct trace_source *source, const struct decode_config *config,
			 struct writer *out)
{
	const struct decode_stats *t = &source->stats;
	const struct source_account account = {
		.protocol = cs_protocols[source->unit.protocol].name,
		.bytes = t->bytes,
		.unsynced = t->unsynced,
		.skipped = t->skipped,
		.padding = t->padding,
		.unclaimed = source->unit.protocol == PROTOCOL_UNKNOWN ? t->bytes : 0,
		.rows = t->rows - t->side_rows,
		.has_times = t->first_time,
		.first_time = t->first_time,
		.last_time = t->last_time,
	};

	account_write_source(out, config->capture, &account);
	writer_set(out, "cpu", value_id(source->cpu));
	writer_set(out, "id", value_id(source->id));
	writer_set(out, "sink", source->sink);
	writer_set(out, "insns", value_uint(t->insns));
}

static int by_cpu_and_id(const void *pa, const void *pb)
{
	const struct trace_source *a = *(struct trace_source *const *)pa,
				  *b = *(struct trace_source *const *)pb;

	if (a->cpu != b->cpu)
		return COMPARE((uint32_t)a->cpu, (uint32_t)b->cpu);
	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->number, b->number);
}

/* The binaries' numbers depend on which worker met them first, so they cannot give the order. */
static int by_ranges_and_name(const void *pa, const void *pb)
{
	const struct code_use *a = pa, *b = pb;

	return a->ranges != b->ranges ? COMPARE(b->ranges, a->ranges)
				      : strcmp(a->binary->dso, b->binary->dso);
}

void sources_summarise(struct sources *s, const struct decode_config *config, struct writer *out)
{
	const struct binary *b;

	VEC_SORT(&s->list, by_cpu_and_id);
	VEC_EACH(source, &s->list)
		if ((*source)->stats.bytes)
			write_source(*source, config, out);
	for (uint32_t number = 0; (b = machine_binary(config->machine, number)); number++)
		code_stats_use(&s->code, b);
	VEC_SORT(&s->code.uses, by_ranges_and_name);
	VEC_EACH(use, &s->code.uses) {
		b = use->binary;
		const struct binary_account account = { b->dso, b->build_id, b->image,
							machine_binary_state(config->machine, b),
							use->ranges };

		account_write_binary(out, config->capture, &account);
	}
}
