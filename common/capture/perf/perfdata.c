/*
 * The passes over a perf.data: what each takes from the records, and what is reported at the end.
 */
#include "capture/perf/perfdata.h"

#include "capture/perf/order.h"
#include "capture/perf/sideband.h"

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
	bool has_samples;
	uint64_t lost, first_lost;

	struct keyset hw_ids;
	VEC(uint64_t) hw_id_offsets;
	size_t hw_ids_sent;
};

bool perfdata_has_magic(const uint8_t *bytes, size_t len)
{
	return len >= 8 && !memcmp(bytes, "PERFILE2", 8);
}

bool perfdata_is_pipe_mode(const uint8_t *bytes, size_t len)
{
	return len >= PERF_PIPE_HEADER_BYTES && perfdata_has_magic(bytes, len) &&
	       load64(bytes + 8) == PERF_PIPE_HEADER_BYTES;
}

static bool is_spe(const struct perfdata *p)
{
	return p->reader->info.trace == CAPTURE_SPE;
}

static int send_hw_ids(struct perfdata *p, struct error *err)
{
	const struct capture_reader *r = p->reader;

	for (; r->begun && r->handler->hwid && p->hw_ids_sent < p->hw_id_offsets.len;
	     p->hw_ids_sent++) {
		const struct hw_id *id = keyset_key(&p->hw_ids, (uint32_t)p->hw_ids_sent);

		if (r->handler->hwid(r->arg, (int32_t)id->cpu, id->value,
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
		perf_order_count_malformed(&p->order, record->offset);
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
	if (perf_meta_conclude(&p->meta, p->has_samples, err) || perf_aux_describe(&p->aux, err) ||
	    capture_reader_begin(p->reader, err))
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
	case PERF_SAMPLE:
		p->has_samples = true;
		return 0;
	case PERF_LOST:
		cursor_u64(&c);
		if (!p->lost)
			p->first_lost = record->offset;
		p->lost += cursor_u64(&c);
		return 0;
	case PERF_AUX:
		cursor_take(&c, 16);
		p->aux.overwrite |= (cursor_u64(&c) & AUX_OVERWRITE) != 0;
		if (c.overrun)
			perf_order_count_malformed(&p->order, record->offset);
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
	perf_order_rewind(&p->order);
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
	const struct perf_walk *walk = &p->walk;

	if (walk->damaged || p->order.malformed)
		findings_raise(findings, &FINDING_BAD_RECORD, NULL,
			       walk->damaged + p->order.malformed,
			       MIN(walk->damaged ? walk->first_damage : UNKNOWN,
				   p->order.malformed ? p->order.first_malformed : UNKNOWN),
			       "Records could not be read, and were skipped up to the next that "
			       "could. Trace, tasks or mappings may be missing.");
	if (p->lost)
		findings_raise(findings, &FINDING_SIDEBAND_LOST, NULL, p->lost, p->first_lost,
			       "The kernel dropped %" PRIu64 " records; some code may be unmapped, "
			       "or given to the wrong process.",
			       p->lost);
	if (!p->aux.payload_bytes && perf_meta_check_decoded(&p->meta, p->has_samples, err))
		return -1;
	if (perf_aux_finish(&p->aux, err))
		return -1;
	if (!p->meta.has_index || p->meta.simpleperf)
		findings_raise(findings, &FINDING_NO_INDEX, NULL, 1, UNKNOWN,
			       "The capture has no index of its trace that perf can use. It is not "
			       "needed here.");
	return 0;
}

static int read_file(struct perfdata *p, struct error *err)
{
	struct capture_reader *r = p->reader;
	uint8_t start[PERF_PIPE_HEADER_BYTES] = { 0 };

	if (store_read(&r->file, 0, start, MIN(sizeof(start), r->file.size), err))
		return -1;
	if (perfdata_is_pipe_mode(start, MIN(sizeof(start), r->file.size))) {
		r->info.format = "perf-pipe";
		p->meta.data_from = sizeof(start);
		p->meta.data_to = r->file.size;
	} else {
		r->info.format = "perf.data";
		if (perf_meta_read_header(&p->meta, err))
			return -1;
	}
	if (pass(p, TAKE_METADATA, err))
		return -1;
	note_cut(p);
	if (begin(p, err))
		return -1;
	if (r->options->kind_only)
		return 0;
	if (p->order.timed ? pass(p, TAKE_CONTEXT, err) || pass(p, TAKE_TRACE, err)
			   : pass(p, TAKE_CONTEXT | TAKE_TRACE, err))
		return -1;
	return finish(p, err);
}

static int read_live(struct perfdata *p, struct input *in, struct error *err)
{
	struct capture_reader *r = p->reader;

	r->info.format = "perf-pipe";
	r->info.live = true;
	p->taking = TAKE_METADATA | TAKE_CONTEXT | TAKE_TRACE;
	input_skip(in, PERF_PIPE_HEADER_BYTES);
	if (r->handler->stall)
		input_on_stall(in, r->handler->stall, r->arg);
	if (perf_walk_live(&p->walk, r, in, visit, p, err))
		return -1;
	if (r->options->kind_only)
		return begin(p, err);
	if (input_damage(in))
		capture_reader_cut(r, input_offset(in), input_damage(in));
	note_cut(p);
	return perf_order_flush(&p->order, err) ? -1 : finish(p, err);
}

static int read_from(struct capture_reader *r, struct input *live, struct error *err)
{
	struct perfdata p = {
		.reader = r,
		.meta.reader = r,
		.aux.meta = &p.meta,
		.order = { .aux = &p.aux, .begin = begin, .arg = &p },
	};

	r->info.recorder = "perf";
	int status = live ? read_live(&p, live, err) : read_file(&p, err);

	perf_order_free(&p.order);
	keyset_free(&p.hw_ids);
	VEC_FREE(&p.hw_id_offsets);
	perf_aux_free(&p.aux);
	perf_meta_free(&p.meta);
	return status;
}

int perfdata_read_file(struct capture_reader *r, struct error *err)
{
	return read_from(r, NULL, err);
}

int perfdata_read_live(struct capture_reader *r, struct input *in, struct error *err)
{
	return read_from(r, in, err);
}
