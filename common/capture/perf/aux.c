/* The buffers of a perf.data, the records that refer to them, and what those say about loss. */
#include "capture/perf/internal.h"
#include "capture/record_command.h"
#include "files/zstd_stream.h"

enum { INFLATED_PAYLOAD_MAX = 1 << 30, SPE_DISCARD_BIT = 35 };

enum name_kind { BY_NUMBER, BY_CPU, BY_THREAD };

static int find_named(const struct perf_aux *a, enum name_kind kind, int32_t n)
{
	const int32_t key[] = { kind, n };
	uint32_t place = n < 0 ? KEYSET_NONE : keyset_find(&a->names, key, sizeof(key));

	return place == KEYSET_NONE ? -1 : (int)a->named.at[place];
}

static void give_name(struct perf_aux *a, enum name_kind kind, int32_t n, int buffer)
{
	const int32_t key[] = { kind, n };

	if (n >= 0 && keyset_add(&a->names, key, sizeof(key), NULL) == a->named.len)
		VEC_PUSH(&a->named, (uint32_t)buffer);
}

/* Finds or adds a buffer. `number` may be -1. With a CPU, `tid` is ignored: threads share it. */
static int buffer_for(struct perf_aux *a, int32_t number, int32_t cpu, int32_t tid,
		      struct error *err)
{
	enum name_kind kind = cpu >= 0 ? BY_CPU : BY_THREAD;
	int32_t owner = cpu >= 0 ? cpu : MAX(tid, 0);
	int buffer = find_named(a, BY_NUMBER, number);

	if (buffer >= 0)
		return buffer;
	buffer = find_named(a, kind, owner);
	if (number >= CAPTURE_CPUS_MAX || cpu >= CAPTURE_CPUS_MAX ||
	    a->buffers.len == CAPTURE_CPUS_MAX)
		return error_set(err,
				 "it has more than %d trace buffers or CPUs, which is the limit",
				 CAPTURE_CPUS_MAX);
	if (buffer < 0 || (number >= 0 && a->buffers.at[buffer].number >= 0)) {
		buffer = (int)a->buffers.len;
		VEC_PUSH(&a->buffers, (struct aux_buffer){ .number = -1,
							   .cpu = MAX(cpu, -1),
							   .tid = cpu >= 0 ? -1 : MAX(tid, -1) });
	}
	if (number >= 0)
		a->buffers.at[buffer].number = number;
	give_name(a, BY_NUMBER, number, buffer);
	give_name(a, kind, owner, buffer);
	return buffer;
}

bool perf_aux_has_cpu(const struct perf_aux *a, int32_t cpu)
{
	return find_named(a, BY_CPU, cpu) >= 0;
}

int perf_aux_describe(struct perf_aux *a, struct error *err)
{
	const struct perf_meta *m = a->meta;
	struct capture_info *info = &a->reader->info;

	VEC_EACH(id, &m->ids)
		if (id->buffer >= 0 && perf_meta_is_trace_event(m, id->event) &&
		    buffer_for(a, id->buffer, id->cpu, id->tid, err) < 0)
			return -1;
	info->per_thread = a->buffers.len ? a->buffers.at[0].cpu < 0 : !perf_meta_timed(m);
	info->buffer_count = m->has_id_index || !info->live ? (uint32_t)a->buffers.len : 0;
	info->snapshot_mode |= a->overwrite;
	a->reader->expected_bytes = info->live ? 0 : a->payload_bytes;
	return 0;
}

int perf_aux_parse_record(struct perf_aux *a, const struct perf_record *record,
			  struct aux_record *aux, struct error *err)
{
	struct perf_trailer t = perf_meta_trailer(a->meta, record);
	struct cursor c = record->body;
	uint64_t position = cursor_u64(&c), size = cursor_u64(&c);

	*aux = (struct aux_record){ position,
				    position + MIN(size, UINT64_MAX - position),
				    t.time,
				    record->offset,
				    (uint32_t)cursor_u64(&c),
				    t.cpu };
	if (aux->flags & AUX_OVERWRITE) {
		aux->start = position - MIN(size, position);
		aux->end = position;
		a->overwrite = true;
	}
	a->records += size || aux->flags & AUX_TRUNCATED;
	a->recorded_bytes += size;
	occurrences_add(&a->truncated, !!(aux->flags & AUX_TRUNCATED), record->offset);
	if (size)
		++*(aux->flags & AUX_RAW ? &a->raw : &a->framed);

	if (t.id && t.id->buffer >= 0)
		return buffer_for(a, t.id->buffer, t.id->cpu, t.id->tid, err);
	if (!a->reader->info.per_thread && t.cpu >= 0)
		return buffer_for(a, -1, t.cpu, -1, err);
	/* A lone buffer needs no name, and an exec or a PID namespace can change the thread's. */
	if (a->buffers.len == 1 && !a->reader->info.live)
		return 0;
	return buffer_for(a, -1, -1, t.tid, err);
}

/* simpleperf -z makes each payload a zstd frame. Leaves any other payload as it is. */
static int inflate_payload(struct capture_reader *r, struct aux_payload *p, struct error *err)
{
	struct store packed = store_part(r->file, p->at, p->end - p->start);
	uint8_t magic[4] = { 0 };

	if (store_read(&packed, 0, magic, MIN(packed.size, sizeof(magic)), err))
		return -1;
	if (!zstd_stream_probe(magic, sizeof(magic)))
		return 0;
	struct input *in = input_from_store(packed, r->info.path);

	p->at = r->spill.size;
	p->spilled = true;
	int status = input_spill(in, INFLATED_PAYLOAD_MAX + 1, &r->spill, err);
	uint64_t size = r->spill.size - p->at;

	p->end = p->start + MIN(size, UINT64_MAX - p->start);
	input_close(in);
	if (size > INFLATED_PAYLOAD_MAX)
		return error_set(err,
				 "the compressed trace at byte %" PRIu64
				 " holds more than %d MiB, which is the limit",
				 p->offset, INFLATED_PAYLOAD_MAX >> 20);
	return status;
}

int perf_aux_parse_payload(struct perf_aux *a, const struct perf_record *record, bool packed,
			   struct aux_payload *payload, struct error *err)
{
	struct capture_reader *r = a->reader;
	struct cursor c = record->body;

	cursor_u64(&c);
	uint64_t start = cursor_u64(&c);

	cursor_u64(&c);
	uint32_t number = cursor_u32(&c);
	int32_t tid = (int32_t)cursor_u32(&c), cpu = (int32_t)cursor_u32(&c);

	/* A snapshot may start below position 0. Only its place on the lap counts, so make room. */
	if (r->info.trace == CAPTURE_SPE && perf_aux_in_snapshot_mode(a))
		start = start % RING_MAX + RING_MAX;
	*payload = (struct aux_payload){
		.start = start,
		.end = start + MIN(record->payload_size, UINT64_MAX - start),
		.offset =
			r->info.live ? record->offset + 8 + record->body.left : record->payload_at,
		.at = record->payload_at,
		.spilled = r->info.live,
		.cut = record->payload_cut,
	};
	if (packed && !r->info.live && inflate_payload(r, payload, err))
		return -1;
	return buffer_for(a, (int32_t)MIN(number, CAPTURE_CPUS_MAX), cpu, tid, err);
}

static int explain_no_payload(struct perf_aux *a, struct error *err)
{
	struct capture_reader *r = a->reader;
	const struct capture_info *info = &r->info;
	const struct finding *unfinished = findings_find(&r->findings, FINDING_UNFINISHED.code);
	struct record_command command = record_command_of(info->command, &r->arena);
	bool spe = info->trace == CAPTURE_SPE;
	bool filtered = spe ? bits(info->config[0], SPE_DISCARD_BIT, 32) || info->config[1] ||
					info->config[2] || info->config[3]
			    : record_command_filter(&command) != NULL;
	struct finding *f;

	if (unfinished) {
		finding_to_error(unfinished, err);
		return error_prefix(err, "it ends before any trace");
	}
	if (perf_aux_in_snapshot_mode(a))
		f = findings_raise(&r->findings, &FINDING_NO_SNAPSHOT, NULL, 1, UNKNOWN,
				   "Tracing was set up in snapshot mode, and none was taken.");
	else if (a->recorded_bytes)
		f = findings_raise(&r->findings, &FINDING_PAYLOAD_ABSENT, NULL, a->records,
				   a->absent_bytes.first,
				   "The kernel reported %" PRIu64
				   " bytes of trace that are not in this file.",
				   a->recorded_bytes);
	else
		f = findings_raise(&r->findings, spe ? &FINDING_NO_SAMPLES : &FINDING_EMPTY_TRACE,
				   NULL, 1, UNKNOWN,
				   "Tracing was set up and produced nothing.%s%s%s",
				   filtered ? " A filter was set." : "",
				   info->exclude_user ? " User space was excluded." : "",
				   info->exclude_kernel ? " The kernel was excluded." : "");
	f->severity = SEVERITY_STOP;
	return finding_to_error(f, err);
}

int perf_aux_finish(struct perf_aux *a, struct error *err)
{
	struct capture_reader *r = a->reader;
	struct findings *findings = &r->findings;

	r->info.payload_bytes = a->payload_bytes;
	VEC_EACH(b, &a->buffers)
		if (perf_aux_yield_rest(a, b, err))
			return -1;
	if (!a->payload_bytes)
		return explain_no_payload(a, err);
	if (perf_aux_in_snapshot_mode(a))
		findings_raise(findings, &FINDING_SNAPSHOT, NULL, 1, UNKNOWN,
			       "Only the last bytes before each snapshot are kept: %" PRIu64
			       " in all.",
			       r->bytes);
	else if (a->absent_bytes.count && !findings_find(findings, FINDING_UNFINISHED.code))
		findings_raise(findings, &FINDING_PAYLOAD_ABSENT, NULL, 1, a->absent_bytes.first,
			       "The kernel reported %" PRIu64
			       " bytes of trace that are not in this file.",
			       a->absent_bytes.count);
	if (r->info.trace == CAPTURE_SPE)
		return 0;
	FINDINGS_RAISE_ANY(findings, &FINDING_BUFFER_FULL, NULL, a->truncated,
			   "Trace was lost in %" PRIu64 " of %" PRIu64
			   " stretches; how much is not known.",
			   a->truncated.count, a->records);
	if (a->raw && a->framed)
		findings_raise(findings, &FINDING_MIXED_FRAMING, NULL, 1, UNKNOWN,
			       "Of the stretches of trace %" PRIu64 " are raw and %" PRIu64
			       " in formatter frames; each is read by its own flag.",
			       a->raw, a->framed);
	return 0;
}

void perf_aux_free(struct perf_aux *a)
{
	VEC_EACH(b, &a->buffers) {
		VEC_FREE(&b->payloads);
		VEC_FREE(&b->records);
	}
	VEC_FREE(&a->buffers);
	VEC_FREE(&a->named);
	keyset_free(&a->names);
}
