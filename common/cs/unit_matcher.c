#include "cs/unit_matcher.h"

#include "base/capture_info.h"
#include "base/text.h"

enum { UNITS_MAX = CAPTURE_CPUS_MAX, HW_IDS_MAX = 1 << 18, LEGACY_CPUS = 48, IDS_SHOWN = 12 };

/* Where bytes that came without frames are counted. */
enum { UNFRAMED = DEFORMAT_IDS };

struct chunk_counts {
	uint64_t bytes, ids, first;
};

struct unit_matcher {
	const struct unit_matcher_options *options;
	struct findings *findings;
	struct table *chunk;
	struct idmap *map;
	struct arena arena;
	VEC(struct trace_unit) units;
	struct keyset places; /* of a unit: its CPU, or its buffer and ID */
	VEC(uint32_t) unit_at;
	uint64_t hw_ids;
	bool refused; /* a HW_ID record could not be read, so no ID can be trusted */
	bool by_buffer, sharded, saw_frames, any_bound;
	int32_t highest_cpu;

	struct chunk_counts unknown[UNFRAMED + 1], reused[UNFRAMED + 1], other[UNFRAMED + 1];
};

struct binding {
	const struct trace_unit *unit;
	int32_t cpu, id;
	uint64_t sink;
	bool ambiguous;
};

static int add_unit(struct unit_matcher_options *options, const char *text, struct error *err)
{
	struct trace_unit *unit = ARENA_ARRAY(&options->arena, struct trace_unit, 1);

	if (trace_unit_parse(unit, text, &options->arena, err))
		return error_prefix(err, "--unit");
	const struct trace_unit **place =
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
	struct unit_matcher *b = xcalloc(1, sizeof(*b));

	b->options = options;
	b->findings = findings;
	b->chunk = table_new();
	b->map = idmap_new(options->layout);
	return b;
}

/* A buffer of -1 makes `n` a CPU; an `n` of UNFRAMED stands for the buffer's first unit. */
static const struct trace_unit *unit_at(const struct unit_matcher *b, int32_t buffer, int32_t n)
{
	const int32_t key[] = { buffer, n };
	uint32_t place = keyset_find(&b->places, key, sizeof(key));

	return place == KEYSET_NONE ? NULL : &b->units.at[b->unit_at.at[place]];
}

static void place_last_unit(struct unit_matcher *b, int32_t buffer, int32_t n)
{
	const int32_t key[] = { buffer, n };

	if (n >= 0 && keyset_add(&b->places, key, sizeof(key), NULL) == b->unit_at.len)
		VEC_PUSH(&b->unit_at, (uint32_t)b->units.len - 1);
}

static int learn_unit(struct unit_matcher *b, struct table *t, uint32_t row, struct error *err)
{
	if (b->units.len == UNITS_MAX)
		return error_set(err,
				 "the capture has more than %d trace units, which is the limit",
				 UNITS_MAX);
	struct trace_unit unit = trace_unit_from_row(t, row, &b->arena);

	if (!unit.protocol)
		return error_set(err, "a unit record lacks its protocol");
	VEC_PUSH(&b->units, unit);
	place_last_unit(b, -1, unit.cpu);
	if (unit.buffer >= 0) {
		b->by_buffer = true;
		place_last_unit(b, unit.buffer, unit.id);
		place_last_unit(b, unit.buffer, UNFRAMED);
	} else if (unit.cpu >= 0 && unit.id >= 0) {
		idmap_add_header_id(b->map, unit.cpu, (unsigned)unit.id);
		b->highest_cpu = MAX(b->highest_cpu, unit.cpu);
	}
	return 0;
}

static int learn_hw_id(struct unit_matcher *b, struct table *t, uint32_t row, struct error *err)
{
	uint64_t value = value_uint_or(table_get(t, "value", row), 0);
	uint64_t offset = value_uint_or(table_get(t, "offset", row), UNKNOWN);

	if (++b->hw_ids > HW_IDS_MAX)
		return error_set(err,
				 "the capture has more than %d HW_ID records, which is the limit",
				 HW_IDS_MAX);
	if (idmap_add_hw_id(b->map, value_to_id(table_get(t, "cpu", row)), value, offset))
		return 0;
	b->refused = true;
	findings_raise(b->findings, &FINDING_NEWER_FORMAT, NULL, 1, offset,
		       "A HW_ID record has the major version %u; the newest known is 0.",
		       (unsigned)bits(value, 63, 60));
	return 0;
}

static int learn(struct unit_matcher *b, struct table *t, struct error *err)
{
	bool unit = streq(t->type, "unit"), hw_id = streq(t->type, "hwid");

	if (streq(t->type, "capture")) {
		b->sharded = table_get(t, "shard", 0).kind != VALUE_ABSENT;
		b->by_buffer = value_is(table_get(t, "format", 0), "snapshot");
	}
	for (uint32_t row = 0; row < t->rows && (unit || hw_id); row++)
		if (unit ? learn_unit(b, t, row, err) : learn_hw_id(b, t, row, err))
			return -1;
	return 0;
}

static void choose_among(const struct unit_matcher *b, struct idmap_owners owners,
			 struct binding *found)
{
	found->ambiguous = owners.count > 1;
	found->cpu = owners.count == 1 ? owners.cpus[0] : -1;
	found->unit = owners.count ? unit_at(b, -1, owners.cpus[0]) : NULL;
	for (size_t i = 1; i < owners.count && found->unit; i++) {
		const struct trace_unit *other = unit_at(b, -1, owners.cpus[i]);

		if (!other || !trace_units_agree(found->unit, other))
			found->unit = NULL;
	}
}

/* Trace with no frames and no CPU can still be decoded if it does not matter which wrote it. */
static void choose_any(const struct unit_matcher *b, struct binding *found)
{
	found->unit = b->units.len ? b->units.at : NULL;
	found->cpu = b->units.len == 1 ? found->unit->cpu : -1;
	VEC_EACH(unit, &b->units)
		if (found->unit && !trace_units_agree(found->unit, unit))
			found->unit = NULL;
}

static struct binding from_capture(struct unit_matcher *b, struct table *chunk, int32_t id)
{
	int32_t near = value_to_id(table_get(chunk, "buffer_cpu", 0));
	int32_t buffer = value_to_id(table_get(chunk, "buffer", 0));
	struct binding found = { .cpu = -1, .id = id, .sink = UNKNOWN };

	if (b->by_buffer) {
		found.unit = buffer < 0 ? NULL : unit_at(b, buffer, id < 0 ? UNFRAMED : id);
		found.sink = buffer < 0 ? UNKNOWN : (uint64_t)buffer;
		found.cpu = found.unit ? found.unit->cpu : -1;
		found.id = found.unit ? found.unit->id : id;
		return found;
	}
	/* In a thread's buffer, the CPU that stopped last emptied its own sink. */
	if (near < 0)
		near = value_to_id(table_get(chunk, "last_cpu", 0));
	if (id >= 0) {
		choose_among(b, idmap_owners(b->map, near, (unsigned)id), &found);
	} else if (near >= 0) {
		found.cpu = near;
		found.unit = unit_at(b, -1, near);
	} else {
		choose_any(b, &found);
	}
	if (id < 0)
		found.id = idmap_id(b->map, found.cpu);
	found.sink = idmap_sink(b->map, found.cpu >= 0 ? found.cpu : near);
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

static void apply_options(const struct unit_matcher *b, struct binding *found, bool framed)
{
	const struct unit_matcher_options *options = b->options;

	if (found->id < 0 && !b->units.len)
		found->id = lone_option_id(options);
	bool has_id = found->id >= 0 && found->id < DEFORMAT_IDS;

	if (has_id && options->cpu_of_id[found->id] >= 0 && (framed || !b->units.len)) {
		const struct trace_unit *own = unit_at(b, -1, options->cpu_of_id[found->id]);

		found->cpu = options->cpu_of_id[found->id];
		found->unit = own ? own : found->unit;
		found->ambiguous = false;
	}
	if (has_id && options->unit_of_id[found->id])
		found->unit = options->unit_of_id[found->id];
	else if (options->other_unit)
		found->unit = options->other_unit;
}

static void count(struct chunk_counts *stats, struct table *chunk)
{
	struct value data = table_get(chunk, "data", 0);

	if (!value_is_text(data) || !data.len)
		return;
	if (!stats->bytes)
		stats->first = value_uint_or(table_get(chunk, "offset", 0), UNKNOWN);
	stats->bytes += data.len;
}

static void match(struct unit_matcher *b, struct table *chunk)
{
	bool again = table_get(chunk, "protocol", 0).kind != VALUE_ABSENT;
	bool framed = !again || table_get(chunk, "layout", 0).kind != VALUE_ABSENT;
	int32_t id = framed ? value_to_id(table_get(chunk, "id", 0)) : -1;
	struct binding found = from_capture(b, chunk, id);
	const struct trace_unit *recorded = found.unit;
	size_t slot = id >= 0 && id < DEFORMAT_IDS ? (size_t)id : UNFRAMED;

	apply_options(b, &found, id >= 0);
	b->saw_frames |= id >= 0;
	if (again)
		trace_unit_forget(chunk);
	if (found.id >= 0)
		table_set(chunk, "id", value_id(found.id));
	if (found.cpu >= 0)
		table_set(chunk, "cpu", value_id(found.cpu));
	if (found.sink != UNKNOWN)
		table_set(chunk, "sink", value_uint(found.sink));
	if (found.ambiguous)
		count(&b->reused[slot], chunk);
	if (!found.unit) {
		table_set(chunk, "protocol", value_string("unknown"));
		if (!found.ambiguous)
			count(&b->unknown[slot], chunk);
		return;
	}
	struct trace_unit unit = *found.unit;

	/* Other registers do not change where the timestamps come from. */
	if (recorded && unit.ts_source.kind == VALUE_ABSENT)
		unit.ts_source = recorded->ts_source;
	trace_unit_describe(&unit, chunk);
	b->any_bound |= table_get(chunk, "data", 0).len > 0;
	if (streq(unit.protocol, "stm") || streq(unit.protocol, "itm"))
		count(&b->other[slot], chunk);
}

int unit_matcher_table(struct unit_matcher *b, struct table *t, struct writer *out,
		       struct error *err)
{
	if (!streq(t->type, "chunk")) {
		if (learn(b, t, err))
			return -1;
		writer_table(out, t);
		return 0;
	}
	for (uint32_t row = 0; row < t->rows && !b->refused; row++) {
		table_select(b->chunk, t, &row, 1);
		match(b, b->chunk);
		writer_table(out, b->chunk);
	}
	return 0;
}

/* Lists the IDs with their bytes, and gives the sum. */
static struct chunk_counts describe(const struct chunk_counts *of_id, struct buf *text)
{
	struct chunk_counts sum = { .first = UNKNOWN };

	text->len = 0;
	for (unsigned id = 0; id <= UNFRAMED; id++) {
		if (!of_id[id].bytes)
			continue;
		sum.bytes += of_id[id].bytes;
		sum.first = MIN(sum.first, of_id[id].first);
		if (sum.ids++ >= IDS_SHOWN)
			continue;
		buf_printf(text, "%s%" PRIu64 " bytes ", text->len ? ", " : "", of_id[id].bytes);
		if (id == UNFRAMED)
			buf_puts(text, "with no frames");
		else
			buf_printf(text, "of ID 0x%02x", id);
	}
	if (sum.ids > IDS_SHOWN)
		buf_printf(text, " and %" PRIu64 " more IDs", sum.ids - IDS_SHOWN);
	return sum;
}

static void list_expected(struct unit_matcher *b, struct buf *text)
{
	unsigned shown = 0;

	for (unsigned id = 0; id < DEFORMAT_IDS; id++) {
		bool expected = b->options->unit_of_id[id] || idmap_owners(b->map, -1, id).count;

		VEC_EACH(unit, &b->units)
			expected |= unit->buffer >= 0 && unit->id == (int32_t)id;
		if (expected && shown++ < IDS_SHOWN)
			buf_printf(text, "%s 0x%02x", shown > 1 ? "," : ". The IDs expected are",
				   id);
	}
	if (shown > IDS_SHOWN)
		buf_printf(text, " and %u more", shown - IDS_SHOWN);
}

static void report_unknown(struct unit_matcher *b, struct findings *findings, struct buf *text)
{
	struct chunk_counts sum = describe(b->unknown, text);
	bool stale = b->by_buffer && (b->any_bound || b->sharded);

	if (!sum.bytes)
		return;
	list_expected(b, text);
	struct finding *f = findings_raise(
		findings,
		stale	       ? &FINDING_STALE_ID
		: b->units.len ? &FINDING_UNKNOWN_ID
			       : &FINDING_NO_UNIT,
		NULL, sum.ids, sum.first, "No trace unit is known for %s.%s", buf_string(text),
		stale ? " In a snapshot these are often stale memory, after the trace." : "");

	if (!b->any_bound && !b->sharded)
		f->severity = SEVERITY_STOP;
}

static void report(struct unit_matcher *b, struct findings *findings)
{
	struct buf text = { 0 };
	struct chunk_counts sum;

	idmap_report(b->map, findings);
	report_unknown(b, findings, &text);
	if ((sum = describe(b->reused, &text)).bytes)
		findings_raise(
			findings, &FINDING_ID_REUSED, "one sink", sum.ids, sum.first,
			"Several CPUs on one sink, or in one thread's buffer, have the same "
			"trace ID: %s. These have no CPU, and are decoded only where the CPUs' "
			"registers agree.",
			buf_string(&text));
	if ((sum = describe(b->other, &text)).bytes)
		findings_raise(findings, &FINDING_OTHER_SOURCE, NULL, sum.ids, sum.first,
			       "STM or ITM messages, which are not instruction trace, make up %s.",
			       buf_string(&text));
	if (idmap_is_legacy(b->map) && b->saw_frames && b->highest_cpu >= LEGACY_CPUS)
		findings_raise(findings, &FINDING_LEGACY_ID_RANGE, NULL, 1, UNKNOWN,
			       "There are no HW_ID records and CPUs go up to %" PRId32
			       ", but the header's trace IDs run out after CPU %d. Trace of the "
			       "higher CPUs may be missing, or have no CPU.",
			       b->highest_cpu, LEGACY_CPUS - 1);
	buf_free(&text);
}

void unit_matcher_finish(struct unit_matcher *b)
{
	report(b, b->findings);
	idmap_free(b->map);
	table_free(b->chunk);
	arena_free(&b->arena);
	VEC_FREE(&b->units);
	VEC_FREE(&b->unit_at);
	keyset_free(&b->places);
	free(b);
}
