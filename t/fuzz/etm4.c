/*
 * The native engine on any bytes: options, 128 bytes of code, trace. The fast path must change no
 * row, and counting no sum.
 * Joining ranges for stacks must change no path.
 */
#include "decoded.h"

#include "analysis/profile/profile.h"

static uint64_t hash_of_row(struct table *t, uint32_t row)
{
	static const char *const fields[] = { "kind", "tid",   "el",	 "start",
					      "end",  "taken", "reason", "suspect" };
	uint64_t hash = 0;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		hash = hash_mix(hash + value_hash(table_get(t, fields[i], row)));
	return hash;
}

/* Adds the rows to a sum that their order does not change, and those that are sound to a profile.
 */
static void add_table(struct table *t, uint64_t *sum, struct profile *profile)
{
	uint32_t *sound = ARENA_ARRAY(&t->arena, uint32_t, t->rows), count = 0;
	struct table *kept = table_new();
	struct error err;

	for (uint32_t row = 0; row < t->rows; row++) {
		struct value kind = table_get(t, "kind", row);

		if (!value_is(kind, "edge") && !value_is(kind, "arrival"))
			*sum += hash_of_row(t, row) * value_uint_or(table_get(t, "times", row), 1);
		if (!value_is_set(table_get(t, "suspect", row)))
			sound[count++] = row;
	}
	if (count) {
		table_select(kept, t, sound, count);
		profile_add(profile, kept, &err);
	}
	table_free(kept);
}

struct sums {
	uint64_t rows, profile;
};

static struct sums sums_of(const struct decode_config *config, struct cs_unit unit, struct cursor c)
{
	struct buf frames = decoded_frames(config, unit, c.at, c.left, c.left / 4);
	struct reader reader = { .in = input_from_memory(frames.at, frames.len, "rows") };
	struct profile *profile = profile_new(NULL, NULL);
	struct table *t = table_new();
	struct sums sums = { 0 };
	struct error err;

	while (frames.len && reader_next(&reader, t, &err) == READ_TABLE)
		add_table(t, &sums.rows, profile);
	const struct profile_totals *totals = profile_finish(profile);

	VEC_EACH(binary, &totals->binaries)
		for (size_t kind = 0; kind < PROFILE_KINDS; kind++)
			VEC_EACH(count, &binary->counts[kind])
				sums.profile = hash_mix(sums.profile + kind) +
					       hash_bytes(count, sizeof(*count));
	profile_free(profile);
	table_free(t);
	input_close(reader.in);
	buf_free(&frames);
	return sums;
}

static void require_same_sums(struct cursor code, struct cs_unit unit, struct cursor trace)
{
	struct sums plain = { 0 };

	for (int way = 0; way < 3; way++) {
		struct decode_config config = config_with_code(code.at, code.left);

		config.counts = config.keeps_threads = way > 0;
		config.keeps_paths = way == 2;
		struct sums sums = sums_of(&config, unit, trace);

		plain = way ? plain : sums;
		if (sums.rows != plain.rows ||
		    (config.keeps_paths && sums.profile != plain.profile))
			abort();
		machine_free(config.machine);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct range {
	uint64_t end, insns;
	struct buf context;
};

static void add_fields(struct buf *text, struct table *t, uint32_t row, const char *const *names)
{
	for (; *names; names++) {
		struct value v = table_get(t, *names, row);

		if (value_is_text(v))
			buf_add(text, v.s, v.len);
		else if (v.kind != VALUE_ABSENT)
			buf_printf(text, "%" PRIx64, v.u);
		buf_putc(text, ',');
	}
}

/* A range that goes on from the one before, in the same context, adds no line of its own. */
static void add_row(struct buf *text, struct range *open, struct table *t, uint32_t row)
{
	static const char *const context[] = {
		"kind", "tid", "el", "isa", "time", "suspect", NULL
	};
	static const char *const rest[] = { "branch", "reason",		"address",
					    "offset", "return_address", NULL };
	uint64_t start = value_uint_or(table_get(t, "start", row), UNKNOWN);
	struct buf now = { 0 };

	add_fields(&now, t, row, context);
	if (start != open->end || !streq(buf_string(&now), buf_string(&open->context))) {
		buf_printf(text, "%" PRIx64 "+%" PRIu64 "\n%s%" PRIx64 " ", open->end, open->insns,
			   buf_string(&now), start);
		open->insns = 0;
	}
	buf_free(&open->context);
	open->context = now;
	open->end = value_uint_or(table_get(t, "end", row), UNKNOWN);
	open->insns += value_uint_or(table_get(t, "insns", row), 0);
	if (open->end == UNKNOWN || value_uint_or(table_get(t, "taken", row), 0)) {
		add_fields(text, t, row, rest);
		buf_printf(text, "%" PRIx64 " ", open->end);
	}
}

/* The path that ran, however it is cut into ranges. */
static struct buf path_of(const struct decode_config *config, struct cs_unit unit, struct cursor c)
{
	struct buf frames = decoded_frames(config, unit, c.at, c.left, c.left / 4), text = { 0 };
	struct reader reader = { .in = input_from_memory(frames.at, frames.len, "rows") };
	struct table *t = table_new();
	struct range open = { 0 };
	struct error err;

	while (frames.len && reader_next(&reader, t, &err) == READ_TABLE)
		for (uint32_t row = 0; row < t->rows; row++)
			add_row(&text, &open, t, row);
	buf_printf(&text, "%" PRIx64 "+%" PRIu64, open.end, open.insns);
	buf_free(&open.context);
	table_free(t);
	input_close(reader.in);
	buf_free(&frames);
	return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_over(data, size);
	struct cs_unit unit = etm4_unit(cursor_u16(&c));
	struct cursor code = cursor_slice(&c, 128);

	if (c.overrun)
		return 0;
	struct decode_config config = config_with_code(code.at, code.left);
	struct buf fast = decoded(&config, unit, c.at, c.left, c.left / 4);

	config.plain = true;
	require_same(fast, decoded(&config, unit, c.at, c.left, c.left / 4));
	struct decode_config joining = config;

	joining.plain = false;
	joining.for_stacks = true;
	require_same(path_of(&joining, unit, c), path_of(&config, unit, c));
	survive(config, unit, c);
	machine_free(config.machine);
	require_same_sums(code, unit, c);
	return 0;
}
