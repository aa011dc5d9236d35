#include "cs/capture_decoder.h"

#include "base/capture_info.h"
#include "base/pool.h"
#include "cs/internal.h"
#include "stream/context.h"

/* With more, a pipe is the limit, and each worker's cache only costs memory. */
enum { ROW_WORKERS_MAX = 4, COUNTING_WORKERS_MAX = 16 };

struct capture_decoder {
	const struct cs_options *options;
	struct writer *out;
	struct scheduler *scheduler;
	uint64_t captures;
	bool has_decoded;
	uint64_t last_skipped; /* the time of the latest such chunk, or 0 */

	/* These describe the current capture. Between captures `config.machine` is NULL. */
	struct decode_config config;
	struct sources sources;
	char *name;
	bool shard; /* or some chunks were skipped */
};

struct capture_decoder *capture_decoder_new(const struct cs_options *options, struct writer *out)
{
	struct capture_decoder *d = xcalloc(1, sizeof(*d));
	/* The other stages of the pipeline need a CPU too. */
	unsigned most =
		options->counts || options->summary ? COUNTING_WORKERS_MAX : ROW_WORKERS_MAX;
	unsigned cpus = pool_cpus(), usual = cpus > 2 ? MIN(cpus - 1, most) : 1;

	d->options = options;
	d->out = out;
	d->scheduler = scheduler_new(options->workers ? options->workers : usual, options->workers,
				     &d->config, &d->sources, out);
	return d;
}

void capture_decoder_free(struct capture_decoder *d)
{
	if (!d)
		return;
	scheduler_free(d->scheduler);
	free(d->name);
	free(d);
}

static int start_capture(struct capture_decoder *d, struct error *err)
{
	d->config = (struct decode_config){
		.serial = ++d->captures,
		.machine = machine_new(d->options->images, err),
		.packets = d->options->packets,
		.summary = d->options->summary,
		.counts = d->options->counts,
		.keeps_threads = d->options->keeps_threads,
		.keeps_paths = d->options->keeps_paths,
		.for_stacks = d->options->for_stacks,
		.probe = d->options->probe,
		.opencsd = d->options->engine == 1,
	};
	d->shard = false;
	d->config.clock = clock_of_rate(d->options->probe.hertz);
	return d->config.machine ? 0 : -1;
}

static void read_capture(struct capture_decoder *d, struct table *t, uint32_t row)
{
	const char *name = table_get_string(t, "name", row),
		   *arch = table_get_string(t, "arch", row);

	free(d->name);
	d->config.capture = d->name = name ? xstrdup(name) : NULL;
	d->config.clock = context_clock(t, row);
	d->config.from_linux = !capture_is_from_probe(table_get_string(t, "format", row));
	if (!d->config.from_linux)
		d->config.clock = clock_of_rate(d->options->probe.hertz);
	d->config.timestamps = value_uint_or(table_get(t, "config", row), 0) & CS_CONFIG_TIMESTAMP;
	d->shard = table_get(t, "shard", row).kind != VALUE_ABSENT;
	machine_set_arch(d->config.machine, arch);
}

static int read_context(struct capture_decoder *d, struct table *t, uint32_t row, struct error *err)
{
	struct sideband sideband;

	if (streq(t->type, "capture"))
		read_capture(d, t, row);
	/* Ticks are on the kernel's clock only if every unit's are. */
	if (streq(t->type, "unit") && !d->options->trust_time && d->config.from_linux &&
	    value_uint_or(table_get(t, "ts_source", row), 0) != 1)
		d->config.clock.known = false;
	if (!context_is_sideband(t->type) || d->options->packets)
		return 0;
	if (context_read(t, row, &sideband, err))
		return -1;
	d->config.has_spaces |= sideband.kind == SIDEBAND_MAP && sideband.map.spaces;
	return machine_learn(d->config.machine, &sideband, err);
}

static int read_chunk(struct capture_decoder *d, struct table *t, uint32_t row, struct error *err)
{
	if (table_get(t, "protocol", row).kind == VALUE_ABSENT)
		return error_set(
			err,
			"the chunks do not say which trace unit wrote them: put cs-idmap before cs-decode");
	if (d->options->skips_instructions &&
	    cs_protocols[cs_protocol_named(table_get_string(t, "protocol", row))]
		    .traces_instructions)
		return 0;
	uint64_t end = table_get_uint(t, "time", row);

	if (end && end < d->options->skip_before && !d->options->trust_time) {
		d->last_skipped = MAX(d->last_skipped, end);
		d->shard = true;
		return 0;
	}
	d->has_decoded = true;
	return scheduler_add(d->scheduler, t, row, err);
}

int capture_decoder_table(struct capture_decoder *d, struct table *t, struct error *err)
{
	bool chunks = streq(t->type, "chunk");

	if (!d->config.machine && start_capture(d, err))
		return -1;
	/* Workers read the machine and write the output, so all else waits for them. */
	if (streq(t->type, "capture"))
		scheduler_write_counts(d->scheduler);
	else if (!chunks)
		scheduler_drain(d->scheduler);
	for (uint32_t row = 0; row < t->rows && (chunks || type_is_context(t->type)); row++)
		if (chunks ? read_chunk(d, t, row, err) : read_context(d, t, row, err))
			return -1;
	if (!chunks)
		writer_table(d->out, t);
	return 0;
}

void capture_decoder_flush(struct capture_decoder *d)
{
	scheduler_drain(d->scheduler);
}

int capture_decoder_check_skips(const struct capture_decoder *d, struct error *err)
{
	const uint64_t second = 1000000000;

	if (d->has_decoded || !d->last_skipped)
		return 0;
	return error_set(err,
			 "nothing is left: the trace ends by %" PRIu64 ".%09" PRIu64
			 ", before the time that was asked for",
			 d->last_skipped / second, d->last_skipped % second);
}

int capture_decoder_finish(struct capture_decoder *d, bool incomplete, struct findings *findings,
			   struct error *err)
{
	struct machine *machine = d->config.machine;

	if (!machine)
		return 0;
	bool failed = scheduler_finish(d->scheduler, err) || machine_status(machine, err);

	sources_report(&d->sources, &d->config, d->shard || incomplete || failed, findings);
	machine_report(machine, findings);
	if (!d->config.from_linux)
		findings_advise_for_probe(findings);
	/* The user should know of a file that was taken from this host on trust. */
	findings_announce(findings, FINDING_IMAGE_HOST.code);
	findings->nothing_usable = !d->shard && sources_gave_nothing(&d->sources);
	if (d->options->summary || d->options->account)
		sources_summarise(&d->sources, &d->config, d->out);
	machine_free(machine);
	d->config.machine = NULL;
	sources_free(&d->sources);
	return failed ? -1 : 0;
}
