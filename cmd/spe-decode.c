/* spe-decode: turn an Arm SPE capture into a row for each sample. */
#include "base/text.h"
#include "spe/decoder.h"
#include "stream/context.h"
#include "stream/findings_io.h"
#include "tool/messages.h"

enum { BUFFERS_MAX = 65536, SHARDS_FILLED = 4096 };

static const char *const shown_notes[] = { "image-host", NULL };

struct run {
	struct spe_options options;
	struct writer *out;
	bool began; /* the capture in hand has its section */
	bool failed;
	struct spe_decoder decoder;
};

static int on_begin(void *arg, const struct capture_info *info, struct error *err)
{
	struct run *run = arg;
	struct spe_decoder *d = &run->decoder;

	writer_begin(run->out);
	run->began = true;
	capture_write_info(run->out, info);
	*d = (struct spe_decoder){ .options = &run->options, .out = run->out, .info = info };
	d->machine = machine_new(&run->options.images, err);
	if (!d->machine)
		return -1;
	machine_set_arch(d->machine, info->arch);
	machine_set_sampled(d->machine);
	d->layouts = spe_layouts_new();
	d->rows = spe_rows_new(run->options.summary ? NULL : run->out, d->machine, info->name);
	d->scratch = scratch_new(SCRATCH_BYTES, SCRATCH_RECORDS);
	return 0;
}

static void free_decoder(struct spe_decoder *d)
{
	VEC_EACH(reader, &d->readers)
		buffer_reader_free(*reader);
	VEC_FREE(&d->readers);
	VEC_FREE(&d->shard_bytes);
	keyset_free(&d->reader_keys);
	scratch_free(&d->scratch);
	spe_rows_free(d->rows);
	spe_layouts_free(d->layouts);
	if (d->machine)
		machine_free(d->machine);
	*d = (struct spe_decoder){ 0 };
}

static int on_sideband(void *arg, const struct sideband *s, struct error *err)
{
	struct spe_decoder *d = &((struct run *)arg)->decoder;

	spe_rows_flush(d->rows);
	if (!d->options->summary)
		context_write(d->out, s);
	return d->options->packets ? 0 : machine_learn(d->machine, s, err);
}

static struct buffer_reader *buffer_reader_of(struct spe_decoder *d, const struct fragment *f,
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
		struct buffer_reader *reader = xmalloc(sizeof(*reader));

		*reader = (struct buffer_reader){
			.buffer = f->buffer,
			.origin = { number, f->cpu, tid, .core = core_of_cpu(d, f->cpu) },
			.scanner.layouts = d->layouts,
			.clock = &d->info->clock,
			.first_time = UNKNOWN,
		};
		VEC_PUSH(&d->readers, reader);
	}
	return d->readers.at[number];
}

/* Each fragment goes to the shard that has the fewest bytes, which every shard can work out. */
static bool is_ours(struct spe_decoder *d, const struct fragment *f)
{
	size_t lightest = 0;

	if (!d->options->shards)
		return true;
	while (d->shard_bytes.len < MIN(d->options->shards, SHARDS_FILLED))
		VEC_PUSH(&d->shard_bytes, 0);
	for (size_t i = 1; i < d->shard_bytes.len; i++)
		if (d->shard_bytes.at[i] < d->shard_bytes.at[lightest])
			lightest = i;
	d->shard_bytes.at[lightest] += f->size;
	return lightest + 1 == d->options->shard;
}

static void count_flags(struct spe_decoder *d, const struct fragment *f)
{
	d->stretches++;
	spe_count_add(&d->collisions, !!(f->flags & AUX_COLLISION), f->offset);
	spe_count_add(&d->truncations, !!(f->flags & AUX_TRUNCATED), f->offset);
	spe_count_add(&d->partials, !!(f->flags & AUX_PARTIAL), f->offset);
}

static int drain(struct spe_decoder *d, struct buffer_reader *reader, uint64_t untimed,
		 struct error *err)
{
	ssize_t count;

	while ((count = buffer_reader_read(reader, &d->scratch, err)) > 0) {
		spe_rows_add(d->rows, &reader->origin, d->scratch.records, (size_t)count, untimed);
		if (writer_status(d->out, err))
			return -1;
	}
	return (int)count;
}

static bool wants_order(const struct spe_options *s)
{
	return !s->unordered && !s->raw && !s->summary && !s->packets;
}

static int on_fragment(void *arg, const struct fragment *f, struct error *err)
{
	struct spe_decoder *d = &((struct run *)arg)->decoder;
	struct buffer_reader *reader = buffer_reader_of(d, f, err);

	if (!reader)
		return -1;
	/* A ring that overwrites itself starts wherever its oldest byte happens to be. */
	bool may_be_cut = (d->info->snapshot_mode || f->flags & AUX_OVERWRITE) &&
			  f->position != reader->known_end;

	if (f->size && f->flags & AUX_OVERWRITE)
		reader->known_end = f->position + f->size;
	if (!is_ours(d, f))
		return 0;
	count_flags(d, f);
	if (d->options->packets) {
		reader->bytes += f->size;
		return list_packets(d, f, reader->origin.core, err);
	}
	if (!f->size)
		return 0;
	if (buffer_reader_add(reader, f, may_be_cut, err))
		return -1;
	/* The packets decide, not the event's settings: until one has a time, file order is all. */
	if (!d->merging && wants_order(d->options)) {
		int timed = buffer_reader_is_timed(reader, err);

		if (timed < 0)
			return -1;
		d->merging = timed;
	}
	return d->merging ? 0 : drain(d, reader, f->time, err);
}

static void write_source(struct spe_decoder *d, const struct buffer_reader *reader)
{
	const struct spe_tally *tally = &reader->scanner.tally;
	struct writer *w = d->out;

	writer_row(w, "source");
	writer_set(w, "capture", value_string(d->info->name));
	writer_set(w, "cpu", value_id(reader->origin.cpu));
	writer_set(w, "tid", value_id(reader->origin.tid));
	writer_set(w, "protocol", value_string("spe"));
	writer_set(w, "core", value_string(reader->origin.core ? reader->origin.core->name : NULL));
	writer_set(w, "bytes", value_uint(reader->bytes));
	writer_set(w, "decoded", value_uint(tally->decoded));
	writer_set(w, "unsynced", value_uint(reader->unsynced));
	writer_set(w, "skipped", value_uint(tally->skipped));
	writer_set(w, "padding", value_uint(tally->padding));
	writer_set(w, "unclaimed", value_uint(0));
	writer_set(w, "rows", value_uint(reader->rows));
	if (reader->first_time == UNKNOWN)
		return;
	writer_set_hinted(w, "first_time", value_uint(reader->first_time), HINT_TIME);
	writer_set_hinted(w, "last_time", value_uint(reader->last_time), HINT_TIME);
}

static void write_summary(struct spe_decoder *d)
{
	const struct spe_census *census = spe_rows_census(d->rows);
	uint64_t in_lanes = 0;

	VEC_EACH(reader, &d->readers) {
		write_source(d, *reader);
		in_lanes += (*reader)->bytes;
	}
	if (!d->options->shards)
		capture_write_framing(d->out, d->info, in_lanes, 0);
	for (uint32_t i = 0; i < census->of_binary.len; i++) {
		const struct binary *binary = machine_binary(d->machine, i);

		if (!census->of_binary.at[i])
			continue;
		writer_row(d->out, "binary");
		writer_set(d->out, "capture", value_string(d->info->name));
		writer_set(d->out, "dso", value_string(binary->dso));
		writer_set(d->out, "build_id", value_string(binary->build_id));
		writer_set(d->out, "image", value_string(binary->image));
		writer_set(d->out, "state", value_string(machine_binary_state(d->machine, binary)));
		writer_set(d->out, "rows", value_uint(census->of_binary.at[i]));
	}
}

static int finish_rows(struct spe_decoder *d, struct findings *findings, struct error *err)
{
	int status = d->merging ? spe_merge(d, err) : 0;

	spe_rows_flush(d->rows);
	if (d->options->summary)
		write_summary(d);
	spe_diagnose(d, findings);
	return status ? status : machine_status(d->machine, err);
}

/* The finding that the failure spells out, which need not be printed twice. */
static const struct finding *told_by(const struct error *failure, const struct findings *findings)
{
	VEC_EACH(f, &findings->list)
		if (strstr(failure->text, f->text))
			return f;
	return NULL;
}

static int conclude(struct run *run, struct findings *findings, const struct error *failure,
		    struct error *err)
{
	struct spe_decoder *d = &run->decoder;

	if (!run->began)
		writer_begin(run->out);
	run->began = false;
	int status = d->rows ? finish_rows(d, findings, err) : 0;
	bool usable =
		run->options.shards || d->packets || (d->rows && spe_rows_census(d->rows)->rows);

	free_decoder(d);
	if (run->options.summary) {
		findings_write(run->out, findings);
		return status;
	}
	if (!failure && !status)
		return report_conclude(run->out, findings, shown_notes, !usable, err);
	findings_write(run->out, findings);
	report_print(findings, shown_notes, failure ? told_by(failure, findings) : NULL);
	return status;
}

/*
 * The section stays open: a reader stops at an error, so the first one goes on the last section,
 * and is printed then. Later ones are printed here.
 */
static int on_end(void *arg, struct findings *findings, const struct error *failure,
		  struct error *err)
{
	struct run *run = arg;
	int status = conclude(run, findings, failure, err);

	if (run->failed && (failure || status))
		tool_fail(failure ? failure : err);
	run->failed |= failure || status;
	return status;
}

static void on_stall(void *arg)
{
	struct run *run = arg;

	if (run->decoder.rows)
		spe_rows_flush(run->decoder.rows);
	writer_flush(run->out);
}

static struct named_core parse_core(const char *text)
{
	const char *colon = strchr(text, ':');
	struct named_core named = { -1, spe_core_named(colon ? colon + 1 : text) };
	static struct buf known;

	if (colon) {
		char *digits = xmemdup(text, (size_t)(colon - text));
		uint64_t cpu;
		bool valid = text_to_u64(digits, &cpu) && cpu <= INT32_MAX;

		free(digits);
		if (!valid)
			tool_usage_error("--core takes NAME or CPU:NAME, not '%s'", text);
		named.cpu = (int32_t)cpu;
	}
	if (named.core)
		return named;
	spe_core_list(&known);
	tool_usage_error("--core %s: the data sources are known for %s", text, buf_string(&known));
}

int main(int argc, char **argv)
{
	static struct run run;
	static struct opt_list cores;
	struct spe_options *s = &run.options;
	const char *shard = NULL;
	const struct opt opts[] = {
		OPT_FLAG(0, "packets", &s->packets, "list the packets, in perf's words"),
		OPT_FLAG(0, "raw", &s->raw, "the input is a bare SPE buffer"),
		OPT_FLAG(0, "unordered", &s->unordered,
			 "keep the order of the file; for live input"),
		OPT_LIST(0, "core", &cores, "[CPU:]NAME", "name data sources as on this core"),
		OPT_STRING(0, "shard", &shard, "K/N", "decode only the K-th of N shares"),
		OPT_FLAG(0, "summary", &s->summary,
			 "write totals in place of rows, for trace-info"),
		IMAGE_OPTIONS(&s->images),
		OPT_END,
	};
	char **files =
		opt_parse(argc, argv, opts, "[file ...]",
			  "Decode an Arm SPE capture into a row for each sample, in time order.");

	if (s->packets && s->summary)
		tool_usage_error("--packets and --summary exclude each other");
	if (shard)
		opt_share(shard, &s->shard, &s->shards);
	VEC_EACH(text, &cores)
		VEC_PUSH(&s->cores, parse_core(*text));

	const struct capture_options options = {
		.wanted = CAPTURE_SPE,
		.raw = s->raw,
		.whole_payloads = s->packets,
		.keep_fragments = wants_order(s),
	};
	const struct capture_handler handler = {
		.begin = on_begin,
		.sideband = on_sideband,
		.fragment = on_fragment,
		.end = on_end,
		.stall = on_stall,
	};
	struct error err;

	run.out = writer_open();
	int failed = capture_read(files, &options, &handler, &run, &err);

	return writer_close(run.out, failed ? &err : NULL);
}
