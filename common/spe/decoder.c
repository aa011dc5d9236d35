#include "spe/internal.h"

#include "spe/evidence_internal.h"
#include "stream/account.h"
#include "stream/context.h"
#include "stream/shards.h"

enum { BUFFERS_MAX = 65536 };

/* Where records have no times, places a fragment between those before it and those after. */
static int place_among_context(struct spe_decoder *d, struct fragment *f, struct error *err)
{
	uint64_t ticks;

	if (spe_last_ticks(d, f, &ticks, err))
		return -1;
	if (ticks != UNKNOWN && d->clock.known)
		d->horizon = MAX(d->horizon, clock_nanoseconds(&d->clock, ticks));
	f->time = d->horizon;
	d->horizon += d->horizon < UNKNOWN - 1;
	return 0;
}

struct spe_reader *spe_reader_of(struct spe_decoder *d, const struct fragment *f, struct error *err)
{
	/* A CPU's buffer names the first thread, but its children share it. */
	int32_t tid = f->cpu < 0 ? f->tid : -1;
	const uint32_t key[] = { f->buffer, (uint32_t)f->cpu, (uint32_t)tid };
	uint32_t number = keyset_add(&d->reader_keys, key, sizeof(key), NULL);

	if (number >= BUFFERS_MAX) {
		error_set(err, "%s has more than %d buffers", d->info->path, BUFFERS_MAX);
		return NULL;
	}
	if (number == d->readers.len) {
		struct spe_origin origin =
			spe_origin_new(number, f->cpu, tid, spe_core_of_cpu(d, f->cpu),
				       f->period ? f->period : d->info->period);

		VEC_PUSH(&d->readers, spe_reader_new(f->buffer, origin, d->layouts, &d->clock));
		d->readers.at[number]->owners = &d->owners;
	}
	return d->readers.at[number];
}

static int drain(struct spe_decoder *d, struct spe_reader *reader, struct error *err)
{
	ssize_t count;

	while ((count = spe_reader_read(reader, &d->scratch, err)) > 0) {
		spe_rows_add(d->rows, &reader->origin, d->scratch.records, (size_t)count,
			     reader->read_by);
		if (writer_status(d->out, err))
			return -1;
	}
	return (int)count;
}

static int survey_fragment(struct spe_decoder *d, struct fragment *f, struct error *err)
{
	const struct spe_reader *reader = spe_reader_of(d, f, err);

	if (!reader || (f->size && d->untimed_context && place_among_context(d, f, err)))
		return -1;
	return f->size ? spe_owners_survey(d, reader, f, err) : 0;
}

static int decode_fragment(struct spe_decoder *d, const struct fragment *f, struct error *err)
{
	struct spe_reader *reader = spe_reader_of(d, f, err);

	if (!reader)
		return -1;
	shard_next_fragment(&d->shard);
	if (!shard_takes(&d->shard, f->size))
		return 0;
	d->fragments++;
	occurrences_add(&d->collisions, !!(f->flags & AUX_COLLISION), f->offset);
	occurrences_add(&d->truncations, !!(f->flags & AUX_TRUNCATED), f->offset);
	occurrences_add(&d->partials, !!(f->flags & AUX_PARTIAL), f->offset);
	if (d->options->packets) {
		reader->bytes += f->size;
		return spe_list_packets(d, f, reader->origin.core, err);
	}
	if (!f->size)
		return 0;
	if (spe_reader_add(reader, f, err))
		return -1;
	/* Merge once a record has a timestamp, whatever the event's settings say. */
	if (!d->merging && spe_wants_order(d->options)) {
		int timed = spe_reader_is_timed(reader, err);

		if (timed < 0)
			return -1;
		d->merging = timed;
	}
	return d->merging ? 0 : drain(d, reader, err);
}

static int decode_waiting(struct spe_decoder *d, struct error *err)
{
	int status = 0;

	VEC_EACH(f, &d->waiting)
		status = status ? status : survey_fragment(d, f, err);
	status = status ? status : spe_probe(d, err);
	VEC_EACH(f, &d->waiting)
		status = status ? status : decode_fragment(d, f, err);
	d->waiting.len = 0;
	return status;
}

static int take_sideband(struct capture_sink *sink, const struct sideband *s, struct error *err)
{
	struct spe_decoder *d = (struct spe_decoder *)sink;

	if (d->waiting.len && !d->info->other_clock && decode_waiting(d, err))
		return -1;
	spe_rows_flush(d->rows);
	if (!d->options->summary)
		context_write(d->out, s);
	if (d->options->packets)
		return 0;
	/* A record without a time came after the samples before it, though those may still wait. */
	struct sideband timed = *s;

	if (s->time == UNKNOWN && s->kind != SIDEBAND_MEMORY) {
		d->untimed_context = true;
		timed.time = MAX(d->horizon, 1);
	}
	if (s->kind != SIDEBAND_MEMORY)
		d->horizon = MAX(d->horizon, timed.time);
	spe_probe_learn(d, s);
	return machine_learn(d->machine, &timed, err);
}

static int take_fragment(struct capture_sink *sink, const struct fragment *f, struct error *err)
{
	struct spe_decoder *d = (struct spe_decoder *)sink;
	bool can_wait = !d->info->live && !d->options->raw;

	if (d->options->packets)
		return decode_fragment(d, f, err);
	VEC_PUSH(&d->waiting, *f);
	return d->info->other_clock || (d->lacks_build_ids && can_wait) ? 0
									: decode_waiting(d, err);
}

static int decode_rest(struct spe_decoder *d, struct error *err)
{
	if ((d->waiting.len && d->info->other_clock && spe_fit_clock(d, err)) ||
	    decode_waiting(d, err))
		return -1;
	return d->merging ? spe_merge(d, err) : 0;
}

static void write_source(struct spe_decoder *d, const struct spe_reader *reader)
{
	const struct spe_origin *origin = &reader->origin;
	const struct source_account account = {
		.protocol = "spe",
		.bytes = reader->bytes,
		.unsynced = reader->unsynced,
		.skipped = reader->scanner.stats.skipped,
		.padding = reader->scanner.stats.padding,
		.rows = reader->rows,
		.has_times = reader->first_time != UNKNOWN,
		.first_time = reader->first_time,
		.last_time = reader->last_time,
	};

	account_write_source(d->out, d->info->name, &account);
	writer_set(d->out, "cpu", value_id(origin->cpu));
	writer_set(d->out, "tid", value_id(origin->tid));
	writer_set(d->out, "core", value_string(origin->core ? origin->core->name : NULL));
}

static void write_summary(struct spe_decoder *d)
{
	const struct spe_row_stats *stats = spe_rows_stats(d->rows);
	uint64_t in_buffers = 0;

	VEC_EACH(reader, &d->readers) {
		write_source(d, *reader);
		in_buffers += (*reader)->bytes;
	}
	if (!d->options->shards)
		account_write_framing(d->out, d->info, in_buffers, 0);
	for (uint32_t i = 0; i < stats->of_binary.len; i++) {
		const struct machine_binary *b = machine_binary(d->machine, i);

		if (stats->of_binary.at[i])
			account_write_binary(
				d->out, d->info->name,
				&(struct binary_account){ b->dso, b->build_id, b->image,
							  machine_binary_state(d->machine, b),
							  stats->of_binary.at[i] });
	}
}

static void flush(struct capture_sink *sink)
{
	spe_rows_flush(((struct spe_decoder *)sink)->rows);
}

static int finish(struct capture_sink *sink, struct findings *findings, struct error *err)
{
	struct spe_decoder *d = (struct spe_decoder *)sink;
	int status = decode_rest(d, err);

	spe_rows_flush(d->rows);
	if (d->options->summary || d->options->account)
		write_summary(d);
	if (d->options->shards)
		shards_write(d->out,
			     &(struct shard_record){ d->info->path, d->options->shard,
						     d->options->shards, d->info->payload_bytes });
	spe_diagnose(d, findings);
	findings_announce(findings, FINDING_IMAGE_HOST.code);
	findings->nothing_usable =
		!d->options->shards && !d->packets && !spe_rows_stats(d->rows)->rows;
	status = status ? status : machine_status(d->machine, err);

	VEC_EACH(reader, &d->readers)
		spe_reader_free(*reader);
	VEC_FREE(&d->readers);
	VEC_FREE(&d->waiting);
	spe_owners_free(&d->owners);
	shard_free(&d->shard);
	keyset_free(&d->reader_keys);
	spe_scratch_free(&d->scratch);
	spe_rows_free(d->rows);
	spe_evidence_free(d->evidence);
	free(d->layouts);
	machine_free(d->machine);
	free(d);
	return status;
}

struct capture_sink *spe_decoder_new(struct writer *out, const struct spe_options *options,
				     const struct capture_info *info, struct error *err)
{
	struct machine *machine = machine_new(options->images, err);

	if (!machine)
		return NULL;
	machine_set_arch(machine, info->arch);
	machine_set_sampled(machine);
	struct spe_decoder *d = xmalloc(sizeof(*d));

	*d = (struct spe_decoder){
		.sink = { take_sideband, take_fragment, flush, finish },
		.options = options,
		.out = out,
		.info = info,
		.clock = info->clock,
		.machine = machine,
		.owners = { .machine = machine },
		.layouts = spe_layouts_new(),
		.rows = spe_rows_new(options->summary ? NULL : out, machine, info->name),
		.evidence = spe_evidence_new(options->summary ? NULL : out, machine),
		.lacks_build_ids = options->raw && options->images->images.len,
		.scratch = spe_scratch_new(SCRATCH_BYTES, SCRATCH_RECORDS),
		.shard = options->shards ? shard_new(options->shard, options->shards)
					 : shard_new(1, 1),
	};
	spe_rows_choose_fields(d->rows, &options->fields);
	if (d->lacks_build_ids)
		spe_rows_give_evidence(d->rows, d->evidence, false);
	return &d->sink;
}
