/* The events of a perf.data, and the trailers that they give to its records. */
#include "capture/perf/internal.h"

enum {
	EVENTS_MAX = 4096,
	IDS_MAX = 1 << 19,
	FIRST_DYNAMIC_PMU = 6,
	INJECTED_IDS = 1000000000, /* perf inject adds this to the IDs of the events it makes up */

	SAMPLE_TID = 0x2,
	SAMPLE_TIME = 0x4,
	SAMPLE_ID = 0x40,
	SAMPLE_CPU = 0x80,
	SAMPLE_STREAM_ID = 0x200,
	SAMPLE_IDENTIFIER = 0x10000,
	TRAILER_FIELDS = SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_CPU | SAMPLE_STREAM_ID |
			 SAMPLE_IDENTIFIER,

	EXCLUDE_USER = 1 << 4,
	EXCLUDE_KERNEL = 1 << 5,
	MMAP_DATA = 1 << 17,
	SAMPLE_ID_ALL = 1 << 18,
	USE_CLOCKID = 1 << 25,
};

/* A field of a perf_event_attr, which is 0 if the attribute is too old to have it. */
static uint64_t attr_field(struct cursor attr, size_t offset, size_t size)
{
	cursor_take(&attr, offset);
	return cursor_uint(&attr, size);
}

static struct perf_id *add_id(struct perf_meta *m, uint64_t id, struct error *err)
{
	if (m->ids.len == IDS_MAX) {
		error_set(err, "the events have more than %d IDs, which is the limit", IDS_MAX);
		return NULL;
	}
	uint32_t n = keyset_add(&m->id_keys, &id, sizeof(id), NULL);

	if (n == m->ids.len)
		VEC_PUSH(&m->ids, (struct perf_id){ 0, -1, -1, -1 });
	return &m->ids.at[n];
}

int perf_meta_add_event(struct perf_meta *m, struct cursor attr, struct cursor ids,
			struct error *err)
{
	struct perf_event event = {
		.type = (uint32_t)attr_field(attr, 0, 4),
		.config = { attr_field(attr, 8, 8), attr_field(attr, 56, 8),
			    attr_field(attr, 64, 8), attr_field(attr, 128, 8),
			    attr_field(attr, 136, 8) },
		.period = attr_field(attr, 16, 8),
		.sample_type = attr_field(attr, 24, 8),
		.flags = attr_field(attr, 40, 8),
	};

	if (m->events.len == EVENTS_MAX)
		return error_set(err, "it has more than %d events, which is the limit", EVENTS_MAX);
	if (!(event.flags & SAMPLE_ID_ALL))
		event.sample_type = 0;
	while (ids.left >= 8) {
		uint64_t number = cursor_u64(&ids);
		struct perf_id *id = add_id(m, number, err);

		if (!id)
			return -1;
		id->event = (uint32_t)m->events.len;
		event.synthesized |= number >= INJECTED_IDS && event.type < FIRST_DYNAMIC_PMU;
	}
	VEC_PUSH(&m->events, event);
	return 0;
}

static int learn_attr(struct perf_meta *m, struct cursor body, struct error *err)
{
	struct cursor attr = cursor_slice(&body, attr_field(body, 4, 4));

	return perf_meta_add_event(m, attr, body, err);
}

static int learn_id_index(struct perf_meta *m, struct cursor body, struct error *err)
{
	for (uint64_t count = cursor_u64(&body); count && body.left >= 32; count--) {
		struct perf_id *id = add_id(m, cursor_u64(&body), err);

		if (!id)
			return -1;
		id->buffer = (int32_t)cursor_u64(&body);
		id->cpu = (int32_t)cursor_u64(&body);
		id->tid = (int32_t)cursor_u64(&body);
	}
	m->has_id_index = true;
	return 0;
}

static void learn_clock(struct clock *clock, struct cursor body)
{
	clock->shift = cursor_u64(&body);
	clock->mult = cursor_u64(&body);
	clock->zero = cursor_u64(&body);
	clock->known = !body.overrun && clock->mult;
	clock->cycles = cursor_u64(&body);
	clock->mask = cursor_u64(&body);
	bool has_zero = cursor_u8(&body);

	clock->is_short = cursor_u8(&body);
	clock->known &= has_zero || body.overrun;
}

int perf_meta_learn(struct perf_meta *m, const struct perf_record *record, struct error *err)
{
	struct cursor body = record->body;
	uint64_t feature;

	switch (record->type) {
	case PERF_SAMPLE:
		occurrences_add(&m->samples, 1, record->offset);
		return 0;
	case PERF_HEADER_ATTR:
		return learn_attr(m, body, err);
	case PERF_ID_INDEX:
		return learn_id_index(m, body, err);
	case PERF_AUXTRACE_INFO:
		return m->has_info ? 0 : perf_units_learn(m, record, err);
	case PERF_TIME_CONV:
		learn_clock(&m->reader->info.clock, body);
		return 0;
	case PERF_HEADER_BUILD_ID:
		perf_build_id_learn(m, record->misc, body);
		return 0;
	case PERF_HEADER_FEATURE:
		feature = cursor_u64(&body);
		perf_feature_learn(m, feature, body);
		return 0;
	default:
		return 0;
	}
}

/* The last `words` 64-bit words of a record; an overrun if it is shorter. */
static struct cursor last_words(struct cursor body, int words)
{
	cursor_take(&body, body.left - 8 * (uint64_t)words);
	return body;
}

/* The events' trailers differ, but perf sees to it that the ID is at one place from the end. */
static uint64_t trailer_id(uint64_t sample_type, struct cursor body)
{
	int after = __builtin_popcountll(sample_type & (SAMPLE_CPU | SAMPLE_STREAM_ID));
	struct cursor c = last_words(body, sample_type & SAMPLE_IDENTIFIER ? 1 : 1 + after);

	return sample_type & (SAMPLE_IDENTIFIER | SAMPLE_ID) ? cursor_u64(&c) : UNKNOWN;
}

struct perf_trailer perf_meta_trailer(const struct perf_meta *m, const struct perf_record *record)
{
	struct perf_trailer t = { -1, -1, -1, UNKNOWN, NULL };

	if (!m->events.len)
		return t;
	uint64_t id = trailer_id(m->events.at[0].sample_type, record->body);
	uint32_t n = keyset_find(&m->id_keys, &id, sizeof(id));

	/*
	 * perf made such a record up, in the first event's layout. Its time is 0 for what was there
	 * before the start, and real for the maps of `perf inject --jit`. It has nothing else.
	 */
	bool made_up = n == KEYSET_NONE && id == 0 && !m->simpleperf;

	if (n != KEYSET_NONE) {
		t.id = &m->ids.at[n];
		t.cpu = t.id->cpu;
	} else if (made_up) {
		t.time = 0;
	}
	uint64_t fields = m->events.at[t.id ? t.id->event : 0].sample_type & TRAILER_FIELDS;
	struct cursor c = last_words(record->body, __builtin_popcountll(fields));

	if (c.overrun)
		return t;
	if (fields & SAMPLE_TID) {
		t.pid = (int32_t)cursor_u32(&c);
		t.tid = (int32_t)cursor_u32(&c);
	}
	if (fields & SAMPLE_TIME)
		t.time = cursor_u64(&c);
	if (made_up)
		return (struct perf_trailer){ -1, -1, -1, t.time, NULL };
	cursor_take(&c, 8 * (size_t)__builtin_popcountll(fields & (SAMPLE_ID | SAMPLE_STREAM_ID)));
	if (fields & SAMPLE_CPU)
		t.cpu = (int32_t)cursor_u32(&c);
	if (t.cpu < 0 || t.cpu >= CAPTURE_CPUS_MAX)
		t.cpu = -1;
	return t;
}

bool perf_meta_timed(const struct perf_meta *m)
{
	VEC_EACH(event, &m->events)
		if (!(event->sample_type & SAMPLE_TIME))
			return false;
	return m->events.len;
}

bool perf_meta_is_trace_event(const struct perf_meta *m, uint32_t event)
{
	/* Unlike cores have an SPE PMU each, and the metadata names only one. */
	return event < m->events.len && (m->events.at[event].type == m->pmu_type ||
					 m->events.at[event].type >= FIRST_DYNAMIC_PMU);
}

int perf_meta_check_decoded(struct perf_meta *m, struct error *err)
{
	const char *text = NULL;

	VEC_EACH(event, &m->events)
		if (event->synthesized && m->samples.count)
			text = "It holds samples made from trace, and not the trace, so it is "
			       "probably the output of perf inject. Use its input.";
	if (m->has_branch_lists)
		text = "It holds branch lists that simpleperf decoded on the device, and not the "
		       "trace. Record without --decode-etm.";
	if (!text)
		return 0;
	return CAPTURE_REFUSE(m->reader, FINDING_ALREADY_DECODED, UNKNOWN, err, "%s", text);
}

static int explain_no_info(struct perf_meta *m, struct error *err)
{
	struct capture_reader *r = m->reader;
	const char *names = buf_string(&m->event_names);
	const struct finding *unfinished = findings_find(&r->findings, FINDING_UNFINISHED.code);

	if (perf_meta_check_decoded(m, err))
		return -1;
	if (unfinished && !m->samples.count) {
		finding_to_error(unfinished, err);
		return error_prefix(err, "it ends before any trace");
	}
	if (strstr(names, "cs_etm") || strstr(names, "cs-etm") || strstr(names, "arm_spe"))
		return CAPTURE_REFUSE(r, FINDING_PAYLOAD_ABSENT, UNKNOWN, err,
				      "It has a trace event (%.200s), but no "
				      "AUXTRACE_INFO record to describe the trace.",
				      names);
	if (r->run->handler->untraced)
		r->run->handler->untraced(r->run->arg, &r->info);
	return CAPTURE_REFUSE(r, FINDING_NO_TRACE, UNKNOWN, err,
			      "These are ordinary samples (%.200s), with no hardware trace.",
			      *names ? names : "the events have no names");
}

static void describe_event(struct capture_info *info, const struct perf_event *event)
{
	info->has_event = true;
	memcpy(info->config, event->config, sizeof(info->config));
	info->period = event->period;
	info->exclude_user = event->flags & EXCLUDE_USER;
	info->exclude_kernel = event->flags & EXCLUDE_KERNEL;
}

int perf_meta_conclude(struct perf_meta *m, struct error *err)
{
	struct capture_reader *r = m->reader;
	bool other_clock = false;

	if (m->simpleperf)
		r->info.format = "simpleperf";
	if (!m->has_info)
		return explain_no_info(m, err);
	VEC_EACH(event, &m->events) {
		r->info.data_maps |= (event->flags & MMAP_DATA) != 0;
		other_clock |= (event->flags & USE_CLOCKID) != 0;
		if (event->type == m->pmu_type && !r->info.has_event)
			describe_event(&r->info, event);
	}
	for (uint32_t i = 0; i < m->events.len && !r->info.has_event; i++)
		if (perf_meta_is_trace_event(m, i))
			describe_event(&r->info, &m->events.at[i]);
	/* perf refuses another clock for CoreSight. */
	r->info.other_clock = other_clock && r->info.trace == CAPTURE_SPE && r->info.clock.known &&
			      perf_meta_timed(m);
	return 0;
}

void perf_meta_free(struct perf_meta *m)
{
	VEC_FREE(&m->events);
	VEC_FREE(&m->ids);
	VEC_FREE(&m->build_ids);
	VEC_FREE(&m->spe_cpus);
	keyset_free(&m->core_pmus);
	keyset_free(&m->spe_pmus);
	keyset_free(&m->id_keys);
	keyset_free(&m->built_paths);
	keyset_free(&m->kernel_ids);
	VEC_FREE(&m->first_with_id);
	buf_free(&m->event_names);
}
