/* cs-decode: chunks of CoreSight trace to flow rows, or to packet rows. */
#include "base/pool.h"
#include "cs/scheduler.h"
#include "stream/context.h"
#include "stream/findings_io.h"
#include "tool/filter.h"
#include "tool/messages.h"
#include "tool/opt.h"

/* With more, the one pipe out is the limit, and each worker's cache only costs memory. */
enum { DEFAULT_WORKERS_MAX = 4 };

struct options {
	struct image_options images;
	bool packets, summary, trust_time;
	unsigned engine, workers;
};

struct decode {
	struct options options;
	struct scheduler *jobs;
	uint64_t captures;

	/* Of the capture in hand, if `setting.machine` is there. */
	struct decode_config config;
	struct sources sources;
	struct findings findings;
	char *name;
	bool shard, saw_chunk, saw_flow;
};

static int open_capture(struct decode *d, struct writer *out, struct error *err)
{
	if (d->config.machine)
		return 0;
	d->config = (struct decode_config){
		.serial = ++d->captures,
		.machine = machine_new(&d->options.images, err),
		.packets = d->options.packets,
		.summary = d->options.summary,
		.opencsd = d->options.engine == 1,
	};
	d->shard = false;
	scheduler_start(d->jobs, &d->config, &d->sources, out);
	return d->config.machine ? 0 : -1;
}

static void read_capture(struct decode *d, struct table *t, uint32_t row)
{
	const char *name = table_get_string(t, "name", row),
		   *arch = table_get_string(t, "arch", row);
	struct value format = table_get(t, "format", row);

	free(d->name);
	d->config.capture = d->name = name ? xstrdup(name) : NULL;
	d->config.clock = context_clock(t, row);
	d->config.from_linux = !value_is(format, "snapshot") && !value_is(format, "raw");
	d->shard = table_get(t, "shard", row).kind != VALUE_ABSENT;
	machine_set_arch(d->config.machine, arch);
}

static int read_context(struct decode *d, struct table *t, uint32_t row, struct error *err)
{
	struct sideband sideband;

	if (streq(t->type, "capture"))
		read_capture(d, t, row);
	/* Ticks are on the kernel's clock only if every unit's are. */
	if (streq(t->type, "unit") && !d->options.trust_time &&
	    value_uint_or(table_get(t, "ts_source", row), 0) != 1)
		d->config.clock.known = false;
	if (!context_is_sideband(t->type) || d->options.packets)
		return 0;
	return context_read(t, row, &sideband, err)
		       ? -1
		       : machine_learn(d->config.machine, &sideband, err);
}

static int read_chunk(struct decode *d, struct table *t, uint32_t row, struct error *err)
{
	if (table_get(t, "protocol", row).kind == VALUE_ABSENT)
		return error_set(
			err,
			"the chunks do not say which trace unit wrote them: put cs-idmap before cs-decode");
	return scheduler_add(d->jobs, t, row, err);
}

static enum filter_verdict take_table(void *arg, struct table *t, struct writer *out,
				      struct error *err)
{
	struct decode *d = arg;
	bool chunks = streq(t->type, "chunk");

	if (open_capture(d, out, err))
		return FILTER_FAIL;
	/* Workers read the machine and write the output, so all else waits for them. */
	if (!chunks)
		scheduler_drain(d->jobs);
	if (streq(t->type, "finding"))
		findings_read(&d->findings, t);
	d->saw_chunk |= chunks;
	d->saw_flow |= streq(t->type, "flow") || streq(t->type, "spe");
	for (uint32_t row = 0; row < t->rows && (chunks || type_is_context(t->type)); row++)
		if (chunks ? read_chunk(d, t, row, err) : read_context(d, t, row, err))
			return FILTER_FAIL;
	return chunks ? FILTER_DROP : FILTER_PASS;
}

static int conclude(struct decode *d, struct writer *out, bool failed, struct error *err)
{
	/* The user should know of a file that was taken from this host on trust. */
	static const char *const notes[] = { "image-host", NULL };

	sources_report(&d->sources, &d->config, d->shard || failed, &d->findings);
	machine_report(d->config.machine, &d->findings);
	if (d->options.summary) {
		sources_summarise(&d->sources, &d->config, out);
		findings_write(out, &d->findings);
		return 0;
	}
	if (!failed)
		return report_conclude(out, &d->findings, notes,
				       !d->shard && sources_gave_nothing(&d->sources), err);
	/* An earlier stage's stop, or else its cut file, is the error that is on its way. */
	const struct finding *told = findings_worst(&d->findings);

	if (told && told->severity < SEVERITY_STOP)
		told = findings_find(&d->findings, "unfinished");
	report_print(&d->findings, notes, told);
	findings_write(out, &d->findings);
	return 0;
}

static int close_capture(void *arg, struct writer *out, bool failed, struct error *err)
{
	struct decode *d = arg;
	struct error second;

	if (!d->config.machine)
		return 0;
	int status =
		scheduler_finish(d->jobs, err) || machine_status(d->config.machine, err) ? -1 : 0;

	if (!status && d->saw_flow && !d->saw_chunk)
		status = error_set(
			err,
			"the input is decoded already: cs-decode goes after cs-split | cs-idmap");
	status |= conclude(d, out, failed || status, status ? &second : err);
	machine_free(d->config.machine);
	d->config.machine = NULL;
	d->saw_chunk = d->saw_flow = false;
	sources_free(&d->sources);
	findings_free(&d->findings);
	return status;
}

static void stall(void *arg, struct writer *out)
{
	(void)out;
	scheduler_drain(((struct decode *)arg)->jobs);
}

/* The other stages of the pipeline need a CPU too. */
static unsigned default_workers(void)
{
	unsigned cpus = pool_cpus();

	return cpus > 2 ? MIN(cpus - 1, DEFAULT_WORKERS_MAX) : 1;
}

int main(int argc, char **argv)
{
	static struct decode d;
	struct options *o = &d.options;
	const struct opt opts[] = {
		OPT_FLAG(0, "packets", &o->packets, "list the packets, which needs no code"),
		OPT_FLAG(0, "summary", &o->summary,
			 "write only an account of each source and binary"),
		OPT_CHOICE(0, "engine", &o->engine, "native|opencsd",
			   "the decoder for ETMv4 and ETE"),
		OPT_UINT('j', "jobs", &o->workers, POOL_WORKERS_MAX,
			 "worker threads (default: all CPUs but one, up to 4)"),
		OPT_FLAG(0, "trust-time", &o->trust_time,
			 "take timestamps to be on the kernel's counter"),
		IMAGE_OPTIONS(&o->images),
		OPT_END,
	};
	const struct filter filter = { .table = take_table,
				       .section_end = close_capture,
				       .stall = stall };
	char **files =
		opt_parse(argc, argv, opts, "[file ...]",
			  "Decode CoreSight chunks into the ranges of instructions that ran.");

	d.jobs = scheduler_new(o->workers ? o->workers : default_workers());
	int status = filter_run(files, &filter, &d);

	scheduler_free(d.jobs);
	free(d.name);
	return status;
}
