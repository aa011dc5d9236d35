/*
 * Reads what perf and simpleperf record. A file is read in passes: metadata, context, then trace.
 * A live pipe is read once, and its records are held back for two of perf's rounds.
 */
#include "capture/perf/internal.h"

enum { HW_IDS_MAX = 1 << 18 };

/* What a pass over the records takes from them. */
enum { TAKE_METADATA = 1, TAKE_CONTEXT = 2, TAKE_TRACE = 4 };

struct hw_id {
	int64_t cpu;
	uint64_t value;
};

struct perfdata {
	struct capture_reader *reader;
	struct perf_meta meta;
	struct perf_aux aux;
	struct perf_walk walk;
	struct perf_order order;
	unsigned taking;
	struct occurrences lost;

	struct keyset hw_ids;
	VEC(uint64_t) hw_id_offsets;
	size_t hw_ids_sent;
};

/* Whether a perf.data starts as that of `perf record -o -` does. */
static bool is_pipe_mode(const uint8_t *bytes, size_t len)
{
	return len >= PERF_PIPE_HEADER_BYTES && load64(bytes + 8) == PERF_PIPE_HEADER_BYTES;
}

static bool is_spe(const struct perfdata *p)
{
	return p->reader->info.trace == CAPTURE_SPE;
}

static int send_hw_ids(struct perfdata *p, struct error *err)
{
	const struct capture_reader *r = p->reader;

	for (; r->begun && r->run->handler->hwid && p->hw_ids_sent < p->hw_id_offsets.len;
	     p->hw_ids_sent++) {
		const struct hw_id *id = keyset_key(&p->hw_ids, (uint32_t)p->hw_ids_sent);

		if (r->run->handler->hwid(r->run->arg, (int32_t)id->cpu, id->value,
					  p->hw_id_offsets.at[p->hw_ids_sent], err))
			return -1;
	}
	return 0;
}

static int learn_hw_id(struct perfdata *p, const struct perf_record *record, struct error *err)
{
	struct cursor c = record->body;
	struct hw_id id = { perf_meta_trailer(&p->meta, record).cpu, cursor_u64(&c) };

	if (c.overrun) {
		occurrences_add(&p->order.malformed, 1, record->offset);
		return 0;
	}
	if (keyset_add(&p->hw_ids, &id, sizeof(id), NULL) == p->hw_id_offsets.len)
		VEC_PUSH(&p->hw_id_offsets, record->offset);
	if (p->hw_id_offsets.len > HW_IDS_MAX)
		return error_set(err, "it has more than %d HW_ID records, which is the limit",
				 HW_IDS_MAX);
	return send_hw_ids(p, err);
}

static int begin(void *arg, struct error *err)
{
	struct perfdata *p = arg;

	if (p->reader->begun)
		return 0;
	if (perf_meta_conclude(&p->meta, err) || perf_aux_describe(&p->aux, err))
		return -1;
	if (is_spe(p))
		perf_units_add_spe(&p->aux);
	if (capture_reader_begin(p->reader, err))
		return -1;
	p->order.timed = perf_meta_timed(&p->meta);
	return send_hw_ids(p, err);
}

static int learn_payload(struct perfdata *p, const struct perf_record *record, struct error *err)
{
	struct aux_payload payload;
	bool packed = p->walk.compressed && !is_spe(p);
	int buffer = perf_aux_parse_payload(&p->aux, record, packed, &payload, err);

	if (buffer < 0 || (p->reader->info.live && begin(p, err)))
		return -1;
	if (!is_spe(p))
		return perf_aux_keep_payload(&p->aux, buffer, payload, err);
	p->aux.payload_bytes += record->payload_size;
	return 0;
}

static int take_metadata(struct perfdata *p, const struct perf_record *record, struct error *err)
{
	struct cursor c = record->body;

	switch (record->type) {
	case PERF_LOST:
		cursor_u64(&c);
		occurrences_add(&p->lost, cursor_u64(&c), record->offset);
		return 0;
	case PERF_AUX:
		cursor_take(&c, 16);
		p->aux.overwrite |= (cursor_u64(&c) & AUX_OVERWRITE) != 0;
		occurrences_add(&p->order.malformed, c.overrun, record->offset);
		return 0;
	case PERF_AUX_OUTPUT_HW_ID:
		return learn_hw_id(p, record, err);
	case PERF_AUXTRACE:
		return learn_payload(p, record, err);
	case PERF_AUXTRACE_INFO:
		if (perf_meta_learn(&p->meta, record, err))
			return -1;
		return p->reader->options->kind_only;
	default:
		return perf_meta_learn(&p->meta, record, err);
	}
}

static int visit(void *arg, const struct perf_record *record, struct error *err)
{
	struct perfdata *p = arg;
	bool is_aux = record->type == PERF_AUX && record->body.left >= 24;
	int status = p->taking & TAKE_METADATA ? take_metadata(p, record, err) : 0;

	if (status || p->taking == TAKE_METADATA)
		return status;
	if (!p->reader->begun)
		p->order.timed = perf_meta_timed(&p->meta);
	if (record->type == PERF_FINISHED_ROUND)
		return perf_order_end_round(&p->order, err);
	if (p->taking & TAKE_CONTEXT && perf_is_sideband(record->type))
		return perf_order_add_context(&p->order, record, err);
	if (!(p->taking & TAKE_TRACE) || !(is_aux || record->type == PERF_AUXTRACE))
		return 0;
	return begin(p, err) ? -1 : perf_order_add_trace(&p->order, record, err);
}

static int pass(struct perfdata *p, unsigned taking, struct error *err)
{
	const struct perf_meta *m = &p->meta;
	struct perf_walk again;

	p->taking = taking;
	if (taking & TAKE_CONTEXT &&
	    perf_walk_file(&again, p->reader, m->early_from, m->early_to, visit, p, err))
		return -1;
	if (perf_walk_file(taking == TAKE_METADATA ? &p->walk : &again, p->reader, m->data_from,
			   m->data_to, visit, p, err))
		return -1;
	return taking == TAKE_METADATA ? 0 : perf_order_flush(&p->order, err);
}

static void note_cut(struct perfdata *p)
{
	if (p->walk.cut_at != UNKNOWN && !p->meta.killed)
		capture_reader_cut(p->reader, p->walk.cut_at, "The input ends inside a record");
}

static int finish(struct perfdata *p, struct error *err)
{
	struct findings *findings = &p->reader->findings;
	struct occurrences bad = p->walk.damaged;

	occurrences_add(&bad, p->order.malformed.count, p->order.malformed.first);
	FINDINGS_RAISE_ANY(findings, &FINDING_BAD_RECORD, NULL, bad,
			   "Records could not be read, and were skipped up to the next that "
			   "could. Trace, tasks or mappings may be missing.");
	FINDINGS_RAISE_ANY(findings, &FINDING_SIDEBAND_LOST, NULL, p->lost,
			   "The kernel dropped %" PRIu64 " records; some code may be unmapped, "
			   "or given to the wrong process.",
			   p->lost.count);
	if (!p->aux.payload_bytes && perf_meta_check_decoded(&p->meta, err))
		return -1;
	FINDINGS_RAISE_ANY(findings, &FINDING_OTHER_SAMPLES, NULL, p->meta.samples,
			   "The capture also holds %" PRIu64 " ordinary sample%s of other events, "
			   "which these tools do not decode.",
			   p->meta.samples.count, p->meta.samples.count == 1 ? "" : "s");
	if (perf_aux_finish(&p->aux, err))
		return -1;
	if (!p->meta.has_index || p->meta.simpleperf)
		findings_raise(findings, &FINDING_NO_INDEX, NULL, 1, UNKNOWN,
			       "The capture has no index of its trace that perf can use. It is not "
			       "needed here.");
	return 0;
}

static int read_file(struct perfdata *p, struct input *in, bool pipe_mode, struct error *err)
{
	struct capture_reader *r = p->reader;

	if (capture_reader_load(r, in, err))
		return -1;
	if (pipe_mode) {
		p->meta.data_from = PERF_PIPE_HEADER_BYTES;
		p->meta.data_to = r->file.size;
	} else if (perf_header_read(&p->meta, err)) {
		return -1;
	}
	if (pass(p, TAKE_METADATA, err))
		return -1;
	note_cut(p);
	if (begin(p, err))
		return -1;
	if (r->options->kind_only)
		return 0;
	if (perf_stored_symbols_send(&p->meta, err))
		return -1;
	if (p->order.timed ? pass(p, TAKE_CONTEXT, err) || pass(p, TAKE_TRACE, err)
			   : pass(p, TAKE_CONTEXT | TAKE_TRACE, err))
		return -1;
	return finish(p, err);
}

static int read_live(struct perfdata *p, struct input *in, struct error *err)
{
	struct capture_reader *r = p->reader;

	r->info.live = true;
	p->taking = TAKE_METADATA | TAKE_CONTEXT | TAKE_TRACE;
	input_skip(in, PERF_PIPE_HEADER_BYTES);
	if (r->run->handler->stall)
		input_on_stall(in, r->run->handler->stall, r->run->arg);
	if (perf_walk_live(&p->walk, r, in, visit, p, err))
		return -1;
	if (r->options->kind_only)
		return begin(p, err);
	if (input_damage(in))
		capture_reader_cut(r, input_offset(in), input_damage(in));
	note_cut(p);
	return perf_order_flush(&p->order, err) ? -1 : finish(p, err);
}

/* `perf record --kcore` writes a folder, which holds these beside the capture. */
static void add_kernel_files(struct capture_reader *r)
{
	static const char *const files[] = { "kcore_dir/kcore", "kcore_dir/kallsyms",
					     "kcore_dir/modules" };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (tree_has(r->tree, files[i]))
			VEC_PUSH(&r->companions, (struct capture_companion){ files[i], files[i] });
}

static int read_perfdata(struct capture_reader *r, struct input *in, struct error *err)
{
	struct perfdata p = { .reader = r, .meta = perf_meta_new(r) };
	const uint8_t *bytes;
	ssize_t have = input_peek(in, PERF_PIPE_HEADER_BYTES, &bytes, err);

	if (have < 0)
		return -1;
	bool pipe_mode = is_pipe_mode(bytes, (size_t)have);

	p.aux = perf_aux_new(r, &p.meta);
	p.order = perf_order_new(&p.aux, begin, &p);
	r->info.format = pipe_mode ? "perf-pipe" : "perf.data";
	r->info.recorder = "perf";
	if (r->tree && r->tree->folder)
		add_kernel_files(r);
	int status = pipe_mode && input_is_pipe(in) ? read_live(&p, in, err)
						    : read_file(&p, in, pipe_mode, err);

	perf_order_free(&p.order);
	keyset_free(&p.hw_ids);
	VEC_FREE(&p.hw_id_offsets);
	perf_aux_free(&p.aux);
	perf_meta_free(&p.meta);
	return status;
}

static bool probe(const char *base, const uint8_t *bytes, size_t len)
{
	(void)base;
	return input_has_magic(bytes, len, "PERFILE2");
}

const struct capture_format perfdata_format = { "perf.data", probe, read_perfdata,
						.main_files = { "data" }, .sibling = "kcore_dir" };
