#include "cs/unit_matcher.h"

#include "base/text.h"
#include "cs/internal.h"

enum { UNITS_MAX = CAPTURE_CPUS_MAX, HW_IDS_MAX = 1 << 18, LEGACY_CPUS = 48, IDS_SHOWN = 12 };

/* Where bytes that came without frames are counted. */
enum { UNFRAMED = DEFORMAT_IDS };

struct unit_matcher {
	const struct unit_matcher_options *options;
	struct findings *findings;
	struct table *chunk;
	struct idmap *map;
	struct arena arena;
	VEC(struct capture_unit) units;
	struct keyset places; /* of a unit: its CPU, or its buffer and ID */
	VEC(uint32_t) unit_at;
	uint64_t hw_ids;
	bool refused; /* a HW_ID record could not be read, so no ID can be trusted */
	bool by_buffer, sharded, saw_frames, any_matched;
	int32_t highest_cpu;

	/* The bytes of each ID that have no unit, several CPUs, or no instructions. */
	struct occurrences unknown[UNFRAMED + 1], reused[UNFRAMED + 1], other[UNFRAMED + 1];
};

struct match {
	const struct capture_unit *unit;
	int32_t cpu, id;
	uint64_t sink;
	bool ambiguous;
};

static int add_unit(struct unit_matcher_options *options, const char *text, struct error *err)
{
	struct capture_unit *unit = ARENA_ARRAY(&options->arena, struct capture_unit, 1);

	if (capture_unit_parse(unit, text, &options->arena, err))
		return error_prefix(err, "--unit");
	const struct capture_unit **place =
		unit->id < 0 ? &options->other_unit : &options->unit_of_id[unit->id];

	if (*place)
		return error_set(err,
				 "--unit %s: an earlier --unit is for the same IDs; write ID:NAME",
				 text);
	*place = unit;
	return 0;
}

static int add_cpu(struct unit_matcher_options *options, const char *text, struct error *err)
{
	const char *colon = strchr(text, ':');
	uint64_t id, cpu;

	if (!colon ||
	    !text_to_u64(arena_copy(&options->arena, text, (size_t)(colon - text)), &id) ||
	    !text_to_u64(colon + 1, &cpu) || id >= DEFORMAT_IDS || cpu >= CAPTURE_CPUS_MAX)
		return error_set(err, "--cpu takes ID:CPU, with an ID up to %#x, not '%s'",
				 DEFORMAT_IDS - 1, text);
	options->cpu_of_id[id] = (int32_t)cpu;
	return 0;
}

int unit_matcher_options_parse(struct unit_matcher_options *options, struct error *err)
{
	memset(options->cpu_of_id, -1, sizeof(options->cpu_of_id));
	VEC_EACH(text, &options->units)
		if (add_unit(options, *text, err))
			return -1;
	VEC_EACH(text, &options->cpus)
		if (add_cpu(options, *text, err))
			return -1;
	return 0;
}

struct unit_matcher *unit_matcher_new(const struct unit_matcher_options *options,
				      struct findings *findings)
{
	struct unit_matcher *m = xcalloc(1, sizeof(*m));

	m->options = options;
	m->findings = findings;
	m->chunk = table_new();
	m->map = idmap_new(options->layout);
	return m;
}

/* A buffer of -1 makes `n` a CPU; an `n` of UNFRAMED stands for the buffer's first unit. */
static const struct capture_unit *unit_at(const struct unit_matcher *m, int32_t buffer, int32_t n)
{
	const int32_t key[] = { buffer, n };
	uint32_t place = keyset_find(&m->places, key, sizeof(key));

	return place == KEYSET_NONE ? NULL : &m->units.at[m->unit_at.at[place]];
}

static void place_last_unit(struct unit_matcher *m, int32_t buffer, int32_t n)
{
	const int32_t key[] = { buffer, n };

	if (n >= 0 && keyset_add(&m->places, key, sizeof(key), NULL) == m->unit_at.len)
		VEC_PUSH(&m->unit_at, (uint32_t)m->units.len - 1);
}

static int learn_unit(struct unit_matcher *m, struct table *t, uint32_t row, struct error *err)
{
	if (m->units.len == UNITS_MAX)
		return error_set(err,
				 "the capture has more than %d trace units, which is the limit",
				 UNITS_MAX);
	struct capture_unit unit = capture_unit_from_row(t, row, &m->arena);

	if (!unit.protocol)
		return error_set(err, "a unit record lacks its protocol");
	VEC_PUSH(&m->units, unit);
	place_last_unit(m, -1, unit.cpu);
	if (unit.buffer >= 0) {
		m->by_buffer = true;
		place_last_unit(m, unit.buffer, unit.id);
		place_last_unit(m, unit.buffer, UNFRAMED);
	} else if (unit.cpu >= 0 && unit.id >= 0) {
		idmap_add_header_id(m->map, unit.cpu, (unsigned)unit.id);
		m->highest_cpu = MAX(m->highest_cpu, unit.cpu);
	}
	return 0;
}

static int learn_hw_id(struct unit_matcher *m, struct table *t, uint32_t row, struct error *err)
{
	uint64_t value = value_uint_or(table_get(t, "value", row), 0);
	uint64_t offset = table_get_uint(t, "offset", row);

	if (++m->hw_ids > HW_IDS_MAX)
		return error_set(err,
				 "the capture has more than %d HW_ID records, which is the limit",
				 HW_IDS_MAX);
	if (idmap_add_hw_id(m->map, value_to_id(table_get(t, "cpu", row)), value, offset))
		return 0;
	m->refused = true;
	findings_raise(m->findings, &FINDING_NEWER_FORMAT, NULL, 1, offset,
		       "A HW_ID record has the major version %u; the newest known is 0.",
		       (unsigned)bits(value, 63, 60));
	return 0;
}

static int learn(struct unit_matcher *m, struct table *t, struct error *err)
{
	bool unit = streq(t->type, "unit"), hw_id = streq(t->type, "hwid");

	if (streq(t->type, "capture")) {
		m->sharded = table_get(t, "shard", 0).kind != VALUE_ABSENT;
		m->by_buffer = value_is(table_get(t, "format", 0), "snapshot");
	}
	for (uint32_t row = 0; row < t->rows && (unit || hw_id); row++)
		if (unit ? learn_unit(m, t, row, err) : learn_hw_id(m, t, row, err))
			return -1;
	return 0;
}

static void choose_among(const struct unit_matcher *m, struct idmap_owners owners,
			 struct match *found)
{
	found->ambiguous = owners.count > 1;
	found->cpu = owners.count == 1 ? owners.cpus[0] : -1;
	found->unit = owners.count ? unit_at(m, -1, owners.cpus[0]) : NULL;
	for (size_t i = 1; i < owners.count && found->unit; i++) {
		const struct capture_unit *other = unit_at(m, -1, owners.cpus[i]);

		if (!other || !capture_units_agree(found->unit, other))
			found->unit = NULL;
	}
}

static struct match from_capture(struct unit_matcher *m, struct table *chunk, int32_t id)
{
	int32_t near = value_to_id(table_get(chunk, "buffer_cpu", 0));
	int32_t buffer = value_to_id(table_get(chunk, "buffer", 0));
	struct match found = { .cpu = -1, .id = id, .sink = UNKNOWN };

	if (m->by_buffer) {
		found.unit = buffer < 0 ? NULL : unit_at(m, buffer, id < 0 ? UNFRAMED : id);
		found.sink = buffer < 0 ? UNKNOWN : (uint64_t)buffer;
		found.cpu = found.unit ? found.unit->cpu : -1;
		found.id = found.unit ? found.unit->id : id;
		return found;
	}
	/* In a thread's buffer, the CPU that stopped last emptied its own sink. */
	if (near < 0)
		near = value_to_id(table_get(chunk, "last_cpu", 0));
	if (id >= 0) {
		choose_among(m, idmap_owners(m->map, near, (unsigned)id), &found);
	} else if (near >= 0) {
		found.cpu = near;
		found.unit = unit_at(m, -1, near);
	} else {
		/* Trace with no frames and no CPU can still be decoded if all units agree. */
		found.unit = m->units.len ? m->units.at : NULL;
		found.cpu = m->units.len == 1 ? found.unit->cpu : -1;
		VEC_EACH(unit, &m->units)
			if (found.unit && !capture_units_agree(found.unit, unit))
				found.unit = NULL;
	}
	if (id < 0)
		found.id = idmap_id(m->map, found.cpu);
	found.sink = idmap_sink(m->map, found.cpu >= 0 ? found.cpu : near);
	return found;
}

/* A bare buffer with no frames has no ID, so a lone --unit ID:NAME gives it one. */
static int32_t lone_option_id(const struct unit_matcher_options *options)
{
	int32_t lone = -1;

	for (int32_t id = 0; id < DEFORMAT_IDS; id++)
		if (options->unit_of_id[id])
			lone = lone == -1 ? id : -2;
	return options->other_unit ? -1 : MAX(lone, -1);
}

static void apply_options(const struct unit_matcher *m, struct match *found, bool framed)
{
	const struct unit_matcher_options *options = m->options;

	if (found->id < 0 && !m->units.len)
		found->id = lone_option_id(options);
	bool has_id = found->id >= 0 && found->id < DEFORMAT_IDS;

	if (has_id && options->cpu_of_id[found->id] >= 0 && (framed || !m->units.len)) {
		const struct capture_unit *own = unit_at(m, -1, options->cpu_of_id[found->id]);

		found->cpu = options->cpu_of_id[found->id];
		found->unit = own ? own : found->unit;
		found->ambiguous = false;
	}
	if (has_id && options->unit_of_id[found->id])
		found->unit = options->unit_of_id[found->id];
	else if (options->other_unit)
		found->unit = options->other_unit;
}

static void count(struct occurrences *bytes, struct table *chunk)
{
	struct value data = table_get(chunk, "data", 0);

	occurrences_add(bytes, value_is_text(data) ? data.len : 0,
			table_get_uint(chunk, "offset", 0));
}

static void match(struct unit_matcher *m, struct table *chunk)
{
	bool again = table_get(chunk, "protocol", 0).kind != VALUE_ABSENT;
	bool framed = !again || table_get(chunk, "layout", 0).kind != VALUE_ABSENT;
	int32_t id = framed ? value_to_id(table_get(chunk, "id", 0)) : -1;
	struct match found = from_capture(m, chunk, id);
	const struct capture_unit *recorded = found.unit;
	size_t slot = id >= 0 && id < DEFORMAT_IDS ? (size_t)id : UNFRAMED;

	apply_options(m, &found, id >= 0);
	m->saw_frames |= id >= 0;
	if (again)
		capture_unit_forget(chunk);
	if (found.id >= 0)
		table_set(chunk, "id", value_id(found.id));
	if (found.cpu >= 0)
		table_set(chunk, "cpu", value_id(found.cpu));
	if (found.sink != UNKNOWN)
		table_set(chunk, "sink", value_uint(found.sink));
	if (found.ambiguous)
		count(&m->reused[slot], chunk);
	if (!found.unit) {
		table_set(chunk, "protocol", value_string("unknown"));
		if (!found.ambiguous)
			count(&m->unknown[slot], chunk);
		return;
	}
	struct capture_unit unit = *found.unit;
	enum cs_protocol protocol = cs_protocol_named(unit.protocol);

	/* Registers from --unit do not change where the timestamps come from. */
	if (recorded && unit.ts_source < 0)
		unit.ts_source = recorded->ts_source;
	capture_unit_describe(&unit, chunk);
	m->any_matched |= table_get(chunk, "data", 0).len > 0;
	if (protocol && !cs_protocols[protocol].traces_instructions)
		count(&m->other[slot], chunk);
}

int unit_matcher_table(struct unit_matcher *m, struct table *t, struct writer *out,
		       struct error *err)
{
	if (!streq(t->type, "chunk")) {
		if (learn(m, t, err))
			return -1;
		writer_table(out, t);
		return 0;
	}
	for (uint32_t row = 0; row < t->rows && !m->refused; row++) {
		table_select(m->chunk, t, &row, 1);
		match(m, m->chunk);
		writer_table(out, m->chunk);
	}
	return 0;
}

/* Lists the IDs with their bytes. Returns how many IDs there are, and where the first byte is. */
static struct occurrences describe(const struct occurrences *bytes, struct buf *text)
{
	struct occurrences ids = { 0 };

	text->len = 0;
	for (unsigned id = 0; id <= UNFRAMED; id++) {
		occurrences_add(&ids, bytes[id].count > 0, bytes[id].first);
		if (!bytes[id].count || ids.count > IDS_SHOWN)
			continue;
		buf_printf(text, "%s%" PRIu64 " bytes ", text->len ? ", " : "", bytes[id].count);
		buf_printf(text, id == UNFRAMED ? "with no frames" : "of ID 0x%02x", id);
	}
	if (ids.count > IDS_SHOWN)
		buf_printf(text, " and %" PRIu64 " more IDs", ids.count - IDS_SHOWN);
	return ids;
}

static void list_expected(struct unit_matcher *m, struct buf *text)
{
	unsigned shown = 0;

	for (unsigned id = 0; id < DEFORMAT_IDS; id++) {
		bool expected = m->options->unit_of_id[id] || idmap_owners(m->map, -1, id).count;

		VEC_EACH(unit, &m->units)
			expected |= unit->buffer >= 0 && unit->id == (int32_t)id;
		if (expected && shown++ < IDS_SHOWN)
			buf_printf(text, "%s 0x%02x", shown > 1 ? "," : ". The IDs expected are",
				   id);
	}
	if (shown > IDS_SHOWN)
		buf_printf(text, " and %u more", shown - IDS_SHOWN);
}

static void report_unknown(struct unit_matcher *m, struct findings *findings, struct buf *text)
{
	struct occurrences ids = describe(m->unknown, text);
	bool stale = m->by_buffer && (m->any_matched || m->sharded);

	if (!ids.count)
		return;
	list_expected(m, text);
	struct finding *f = findings_raise(
		findings,
		stale	       ? &FINDING_STALE_ID
		: m->units.len ? &FINDING_UNKNOWN_ID
			       : &FINDING_NO_UNIT,
		NULL, ids.count, ids.first, "No trace unit is known for %s.%s", buf_string(text),
		stale ? " In a snapshot these are often stale memory, after the trace." : "");

	if (!m->any_matched && !m->sharded)
		f->severity = SEVERITY_STOP;
}

void unit_matcher_finish(struct unit_matcher *m)
{
	struct buf text = { 0 };
	struct occurrences ids;

	idmap_report(m->map, m->findings);
	report_unknown(m, m->findings, &text);
	ids = describe(m->reused, &text);
	FINDINGS_RAISE_ANY(m->findings, &FINDING_ID_REUSED, "one sink", ids,
			   "Several CPUs on one sink, or in one thread's buffer, have the same "
			   "trace ID: %s. These have no CPU, and are decoded only where the CPUs' "
			   "registers agree.",
			   buf_string(&text));
	ids = describe(m->other, &text);
	FINDINGS_RAISE_ANY(m->findings, &FINDING_OTHER_SOURCE, NULL, ids,
			   "STM or ITM messages, which are not instruction trace, make up %s.",
			   buf_string(&text));
	if (idmap_is_legacy(m->map) && m->saw_frames && m->highest_cpu >= LEGACY_CPUS)
		findings_raise(m->findings, &FINDING_LEGACY_ID_RANGE, NULL, 1, UNKNOWN,
			       "There are no HW_ID records and CPUs go up to %" PRId32
			       ", but the header's trace IDs run out after CPU %d. Trace of the "
			       "higher CPUs may be missing, or have no CPU.",
			       m->highest_cpu, LEGACY_CPUS - 1);
	buf_free(&text);
	idmap_free(m->map);
	table_free(m->chunk);
	arena_free(&m->arena);
	VEC_FREE(&m->units);
	VEC_FREE(&m->unit_at);
	keyset_free(&m->places);
	free(m);
}
