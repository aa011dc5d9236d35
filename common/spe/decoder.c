#include "spe/internal.h"

#include "stream/account.h"
#include "stream/context.h"
#include "stream/shards.h"

enum { BUFFERS_MAX = 65536 };

static int take_sideband(struct capture_sink *sink, const struct sideband *s, struct error *err)
{
	struct spe_decoder *d = (struct spe_decoder *)sink;

	spe_rows_flush(d->rows);
	if (!d->options->summary)
		context_write(d->out, s);
	return d->options->packets ? 0 : machine_learn(d->machine, s, err);
}

static struct spe_reader *reader_of(struct spe_decoder *d, const struct fragment *f,
				    struct error *err)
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
			spe_origin_new(number, f->cpu, tid, spe_core_of_cpu(d, f->cpu));

		VEC_PUSH(&d->readers,
			 spe_reader_new(f->buffer, origin, d->layouts, &d->info->clock));
	}
	return d->readers.at[number];
}

static int drain(struct spe_decoder *d, struct spe_reader *reader, uint64_t untimed,
		 struct error *err)
{
	ssize_t count;

	while ((count = spe_reader_read(reader, &d->scratch, err)) > 0) {
		spe_rows_add(d->rows, &reader->origin, d->scratch.records, (size_t)count, untimed);
		if (writer_status(d->out, err))
			return -1;
	}
	return (int)count;
}

static int take_fragment(struct capture_sink *sink, const struct fragment *f, struct error *err)
{
	struct spe_decoder *d = (struct spe_decoder *)sink;
	struct spe_reader *reader = reader_of(d, f, err);

	if (!reader)
		return -1;
	/* A ring that overwrites itself starts wherever its oldest byte happens to be. */
	bool may_be_cut = (d->info->snapshot_mode || f->flags & AUX_OVERWRITE) &&
			  f->position != reader->known_end;

	if (f->size && f->flags & AUX_OVERWRITE)
		reader->known_end = f->position + f->size;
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
	if (spe_reader_add(reader, f, may_be_cut, err))
		return -1;
	/* Merge once a record has a timestamp, whatever the event's settings say. */
	if (!d->merging && spe_wants_order(d->options)) {
		int timed = spe_reader_is_timed(reader, err);

		if (timed < 0)
			return -1;
		d->merging = timed;
	}
	return d->merging ? 0 : drain(d, reader, f->time, err);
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
		const struct binary *b = machine_binary(d->machine, i);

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
	int status = d->merging ? spe_merge(d, err) : 0;

	spe_rows_flush(d->rows);
	if (d->options->summary)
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
	shard_free(&d->shard);
	keyset_free(&d->reader_keys);
	spe_scratch_free(&d->scratch);
	spe_rows_free(d->rows);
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
		.machine = machine,
		.layouts = spe_layouts_new(),
		.rows = spe_rows_new(options->summary ? NULL : out, machine, info->name),
		.scratch = spe_scratch_new(SCRATCH_BYTES, SCRATCH_RECORDS),
		.shard = options->shards ? shard_new(options->shard, options->shards)
					 : shard_new(1, 1),
	};
	return &d->sink;
}
