#include "export/pprof_spe.h"

#include "export/pprof.h"
#include "export/profiles.h"
#include "table/column_reader.h"

/* The fields before LAT_TOTAL tell one sample from another. */
enum { DSO, BUILD_ID, IMAGE, OFF, CAPTURE, COMM, PID, TID, CPU, LAT_TOTAL, PERIOD, FIELDS };

static const struct column_request requests[FIELDS] = {
	[DSO] = { "dso", column_convert_text },
	[BUILD_ID] = { "build_id", column_convert_text },
	[IMAGE] = { "image", column_convert_text },
	[OFF] = { "off", NULL },
	[CAPTURE] = { "capture", column_convert_text },
	[COMM] = { "comm", column_convert_text },
	[PID] = { "pid", NULL },
	[TID] = { "tid", NULL },
	[CPU] = { "cpu", NULL },
	[LAT_TOTAL] = { "lat_total", NULL },
	[PERIOD] = { "period", NULL },
};

enum { SAMPLES, LATENCY, OPERATIONS };

struct sample_key {
	uint64_t fields[LAT_TOTAL];
	uint64_t generation;
};

struct sample {
	uint32_t location, labels;
	uint64_t values[PPROF_VALUES];
};

struct pprof_spe {
	struct programs *programs;
	struct pprof *pprof;
	struct keyset strings, keys;
	VEC(struct sample) samples;
	uint64_t generation; /* it rises whenever a binary's name may come to mean another file */
	bool has_latency, has_periods;
};

struct pprof_spe *pprof_spe_new(struct programs *programs, struct buf *out)
{
	struct pprof_spe *s = xcalloc(1, sizeof(*s));

	s->programs = programs;
	s->pprof = pprof_new(out, PPROF_INSTRUCTIONS);
	return s;
}

static const char *string_of(const struct pprof_spe *s, uint64_t number)
{
	return number == UNKNOWN ? NULL : keyset_key(&s->strings, (uint32_t)number);
}

static int32_t id_of(uint64_t number)
{
	return value_to_id(value_known(number));
}

static struct sample new_sample(struct pprof_spe *s, const uint64_t *f)
{
	const struct pprof_thread thread = { string_of(s, f[CAPTURE]), string_of(s, f[COMM]),
					     id_of(f[CPU]), id_of(f[PID]), id_of(f[TID]) };
	struct program *program = NULL;

	if (f[DSO] != UNKNOWN)
		program =
			programs_open(s->programs, string_of(s, f[DSO]), string_of(s, f[BUILD_ID]),
				      string_of(s, f[IMAGE]), thread.pid);
	return (struct sample){ pprof_location(s->pprof, program, f[OFF]),
				.labels = pprof_labels(s->pprof, &thread) };
}

/* Counts the k-th row group of the batch that was read last, which has this many rows. */
static void count_rows(struct pprof_spe *s, const struct column_reader *of, uint32_t k,
		       uint64_t rows)
{
	struct sample_key key = { .generation = s->generation };
	uint64_t latency = of[LAT_TOTAL].at[k], period = of[PERIOD].at[k];

	for (size_t i = 0; i < COUNT_OF(key.fields); i++)
		key.fields[i] = of[i].at[k];
	/* Only a thread that has no ID is named by its CPU. */
	if (id_of(key.fields[TID]) > 0)
		key.fields[CPU] = UNKNOWN;
	uint32_t number = keyset_add(&s->keys, &key, sizeof(key), NULL);

	if (number == s->samples.len)
		VEC_PUSH(&s->samples, new_sample(s, key.fields));
	uint64_t *values = s->samples.at[number].values;

	values[SAMPLES] += rows;
	values[LATENCY] += latency == UNKNOWN ? 0 : rows * latency;
	values[OPERATIONS] += period == UNKNOWN ? rows : rows * period;
	s->has_latency |= latency != UNKNOWN;
	s->has_periods |= period != UNKNOWN;
}

void pprof_spe_add(struct pprof_spe *s, struct table *t)
{
	struct column_reader of[FIELDS];

	s->generation += streq(t->type, "capture") || streq(t->type, "evidence");
	if (!streq(t->type, "spe"))
		return;
	struct row_groups groups = column_reader_open(of, t, requests, FIELDS, &s->strings);

	for (uint32_t first = 0; first < groups.count; first += COLUMN_READER_BATCH) {
		uint32_t count = MIN(groups.count - first, COLUMN_READER_BATCH);

		for (size_t i = 0; i < FIELDS; i++)
			column_reader_read(&of[i], &groups, first, count);
		for (uint32_t k = 0; k < count; k++)
			count_rows(s, of, k, row_group_weight(&groups, first + k));
	}
}

bool pprof_spe_close(struct pprof_spe *s)
{
	const struct pprof_value_type types[PPROF_VALUES] = {
		[SAMPLES] = { "samples", "count" },
		[LATENCY] = { s->has_latency ? "latency" : NULL, "cycles" },
		[OPERATIONS] = { s->has_periods ? "operations" : NULL, "count" },
	};
	bool has_samples = s->samples.len;

	pprof_set_types(s->pprof, types, SAMPLES);
	VEC_EACH(sample, &s->samples)
		pprof_add_sample(s->pprof, sample->location, sample->labels, sample->values);
	pprof_close(s->pprof);
	keyset_free(&s->strings);
	keyset_free(&s->keys);
	VEC_FREE(&s->samples);
	free(s);
	return has_samples;
}

const struct profile_format profile_format_pprof = { .name = "pprof", .is_pprof = true };
