/* The command that would have worked: the recorded one, with a change for each finding. */
#include "base/capture_info.h"
#include "capture/record_command.h"
#include "event.h"

#include <ctype.h>
#include <stdio.h>

enum { MIB = 1 << 20, PAGE = 4096, AUX_MIB = 64, DATA_MIB = 8, PERIOD = 16384, GROWTH = 4 };

static const struct record_option PAGES = { "-m", "--mmap-pages" };
static const struct record_option COUNT = { "-c", "--count" };
static const struct record_option EVENT = { "-e", "--event" };
static const struct record_option DATA = { "-d", "--data" };
static const struct record_option SNAPSHOT = { "-S", "--snapshot" };
static const struct record_option KCORE = { NULL, "--kcore" };
static const struct record_option PER_THREAD = { NULL, "--per-thread" };

/* A size as -m takes it, in pages or with a unit, made larger and given in MiB. */
static uint64_t larger_mib(const char *size, uint64_t least)
{
	char *end;
	uint64_t n = strtoull(size, &end, 10);
	int unit = toupper((unsigned char)*end);
	uint64_t scale = unit == 'B' ? 1 : unit == 'K' ? 1024 : unit == 'M' ? MIB : PAGE;

	n = MIN(n, MIB * UINT64_C(4096)) * (unit == 'G' ? UINT64_C(1024) * MIB : scale) / MIB;
	return MAX(least, n * GROWTH);
}

/* The value of -m is DATA,AUX, and either part may be empty. */
static void grow_pages(struct record_command *c, bool aux)
{
	const char *given = record_command_get(c, PAGES), *old = given ? given : "";
	int data_len = (int)strcspn(old, ",");
	const char *rest = old + data_len;
	char *value = aux ? xasprintf("%.*s,%" PRIu64 "M", data_len, old,
				      larger_mib(rest + (*rest == ','), AUX_MIB))
			  : xasprintf("%" PRIu64 "M%s", larger_mib(old, DATA_MIB), rest);

	record_command_set(c, PAGES, value);
	free(value);
}

static void raise_period(struct record_command *c, const struct capture_summary *d)
{
	uint64_t period = value_uint_or(record_get(&d->capture, "period"), 0);
	char value[sizeof("18446744073709551615")];

	snprintf(value, sizeof(value), "%" PRIu64, MAX(PERIOD, MIN(period, UINT32_MAX) * GROWTH));
	record_command_drop_terms(c, "period");
	record_command_remove(c, (struct record_option){ "-F", "--freq" });
	record_command_set(c, COUNT, value);
}

static void drop_spe_filters(struct record_command *c)
{
	static const char *const starts[] = { "branch_filter", "load_filter",  "store_filter",
					      "simd_filter",   "float_filter", "event_filter",
					      "inv_",	       "min_latency",  "discard" };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		record_command_drop_terms(c, starts[i]);
}

/* No trace came: have a snapshot taken at exit, or else remove the filters and the named sink. */
static void advise_on_empty_trace(struct record_command *c)
{
	const char *mode = record_command_get(c, SNAPSHOT);

	if (mode && *mode != 'e') {
		struct record_option on_exit = { NULL, xasprintf("--snapshot=e%s", mode) };

		record_command_remove(c, SNAPSHOT);
		record_command_set(c, on_exit, NULL);
		free((char *)on_exit.full);
		return;
	}
	record_command_remove(c, (struct record_option){ NULL, "--filter" });
	record_command_drop_terms(c, "@");
	record_command_drop_terms(c, "sinkid");
	drop_spe_filters(c);
}

/* In a pipe, perf writes neither kcore nor a table of build IDs. */
static void write_to_file(struct record_command *c)
{
	const struct record_option output = { "-o", "--output" };
	const char *path = record_command_get(c, output);

	if (path && streq(path, "-"))
		record_command_remove(c, output);
}

/*
 * Only the table of build IDs covers the vDSO. Each of these options turns it off, and from perf
 * 6.17 on --buildid-mmap is the default.
 */
static void ask_for_build_ids(struct record_command *c)
{
	record_command_remove(c, (struct record_option){ "-z", "--compression-level" });
	record_command_remove(c, (struct record_option){ "-B", "--no-buildid" });
	record_command_remove(c, (struct record_option){ NULL, "--buildid-mmap" });
	write_to_file(c);
	record_command_set(c, (struct record_option){ NULL, "--no-buildid-mmap" }, NULL);
}

/* Whether a finding with this kind's code is at least this bad. */
static bool has(const struct capture_summary *d, const struct finding_kind *kind,
		enum severity least)
{
	const struct finding *worst = findings_find(&d->findings, kind->code);

	return worst && worst->severity >= least;
}

static bool found(const struct capture_summary *d, const struct finding_kind *kind)
{
	return has(d, kind, SEVERITY_NOTE);
}

static bool has_etm3_or_ptm(const struct capture_summary *d)
{
	VEC_EACH(unit, &d->units)
		if (value_is(record_get(unit, "protocol"), "etm3") ||
		    value_is(record_get(unit, "protocol"), "ptm"))
			return true;
	return false;
}

static bool vdso_lacks_build_id(const struct capture_summary *d)
{
	VEC_EACH(binary, &d->binaries)
		if (value_is(record_get(binary, "dso"), "[vdso]"))
			return !value_is_text(record_get(binary, "build_id"));
	return false;
}

static void advise_coresight(struct record_command *c, const struct capture_summary *d)
{
	if (found(d, &FINDING_OVERFLOW)) {
		record_command_drop_terms(c, "cycacc");
		record_command_drop_terms(c, "branch_broadcast");
	}
	if (found(d, &FINDING_LEGACY_ID_RANGE))
		record_command_set(c, (struct record_option){ "-C", "--cpu" }, "0-47");
	if (found(d, &FINDING_KERNEL_MISSING) || found(d, &FINDING_KERNEL_PATCHED)) {
		write_to_file(c);
		record_command_set(c, KCORE, NULL);
	}
	if (found(d, &FINDING_IMAGE_UNVERIFIED) || vdso_lacks_build_id(d))
		ask_for_build_ids(c);
	/* perf refuses both terms for these units, and sets them itself without --per-thread. */
	if (has_etm3_or_ptm(d))
		return;
	if (has(d, &FINDING_ID_REUSED, SEVERITY_LOSS))
		record_command_remove(c, PER_THREAD);
	if (has(d, &FINDING_NO_CONTEXT, SEVERITY_SKEW))
		record_command_set_term(c, "contextid");
	if (found(d, &FINDING_NO_TIME))
		record_command_set_term(c, "timestamp");
}

static void advise_spe(struct record_command *c, const struct capture_summary *d)
{
	if (found(d, &FINDING_SPE_COLLISION))
		raise_period(c, d);
	if (found(d, &FINDING_SPE_FILTERED))
		drop_spe_filters(c);
	if (found(d, &FINDING_SPE_NO_TIME))
		record_command_set_term(c, "ts_enable");
	if (found(d, &FINDING_SPE_NO_JITTER))
		record_command_set_term(c, "jitter");
	if (found(d, &FINDING_SPE_PHYSICAL_TIME))
		record_command_drop_terms(c, "pct_enable");
	if (found(d, &FINDING_SPE_NO_DATA_MAPS))
		record_command_set(c, DATA, NULL);
}

static bool buffer_was_small(const struct capture_summary *d)
{
	return found(d, &FINDING_BUFFER_FULL) || found(d, &FINDING_SPE_BUFFER_FULL) ||
	       has(d, &FINDING_BUFFER_WRAP, SEVERITY_LOSS);
}

static void advise_perf(struct record_command *c, const struct capture_summary *d)
{
	if (found(d, &FINDING_EMPTY_TRACE))
		advise_on_empty_trace(c);
	if (found(d, &FINDING_SIDEBAND_LOST))
		grow_pages(c, false);
	if (buffer_was_small(d))
		grow_pages(c, true);
	advise_coresight(c, d);
	advise_spe(c, d);
	if (found(d, &FINDING_KERNEL_HIDDEN) || found(d, &FINDING_SPE_NO_CONTEXT) ||
	    found(d, &FINDING_SPE_NO_PA))
		record_command_prefix(c, "sudo");
}

static void advise_simpleperf(struct record_command *c, const struct capture_summary *d)
{
	const struct record_option size = { NULL, "--aux-buffer-size" };
	const char *old = record_command_get(c, size);
	char value[sizeof("18446744073709551615M")];

	snprintf(value, sizeof(value), "%" PRIu64 "M", larger_mib(old ? old : "", AUX_MIB));
	if (buffer_was_small(d))
		record_command_set(c, size, value);
}

static void ask_for_trace(struct record_command *c, bool simpleperf)
{
	/* Trace takes the place of the samples, and of what only samples can carry. */
	static const struct record_option for_samples[] = {
		{ "-e", "--event" },	  { "-F", "--freq" },	    { "-c", "--count" },
		{ "-g", "--call-graph" }, { "-b", "--branch-any" }, { "-j", "--branch-filter" },
		{ NULL, "--pfm-events" }, { NULL, "--filter" },	    { NULL, "--tp-filter" },
	};

	for (size_t i = 0; i < COUNT_OF(for_samples); i++)
		record_command_remove(c, for_samples[i]);
	if (simpleperf) {
		record_command_remove(c, (struct record_option){ "-f", "--freq" });
		record_command_set(c, EVENT, "cs-etm:u");
		return;
	}
	/* perf refuses these two with CoreSight. */
	record_command_remove(c, (struct record_option){ "-k", "--clockid" });
	record_command_remove(c, (struct record_option){ NULL, "--threads" });
	record_command_set(c, EVENT, "cs_etm//u");
	grow_pages(c, true);
	ask_for_build_ids(c);
}

/* For a capture that does not store its command: one with the settings that the capture shows. */
static struct record_command example_command(struct capture_summary *d)
{
	const char *words[] = { "perf", "record", "--", "./app", NULL };
	struct record_command c = record_command_of(words, &d->arena);
	uint64_t period = value_uint_or(record_get(&d->capture, "period"), 0);
	struct buf text = { 0 };

	event_spell(&text, d);
	record_command_set(&c, EVENT, buf_string(&text));
	if (event_is_spe(d) && period) {
		text.len = 0;
		buf_printf(&text, "%" PRIu64, period);
		record_command_set(&c, COUNT, buf_string(&text));
	}
	if (value_is_set(record_get(&d->capture, "per_thread")))
		record_command_set(&c, PER_THREAD, NULL);
	if (value_is_set(record_get(&d->capture, "snapshot_mode")))
		record_command_set(&c, SNAPSHOT, NULL);
	if (value_is_set(record_get(&d->capture, "data_maps")))
		record_command_set(&c, DATA, NULL);
	buf_free(&text);
	c.changed = false;
	return c;
}

/* An example must also have the options that leave no mark on the event, or it may lose code. */
static void complete_example(struct record_command *c, const struct capture_summary *d)
{
	if (value_is(record_get(&d->capture, "trace"), "coresight") &&
	    !found(d, &FINDING_NO_TRACE) &&
	    !value_is_set(record_get(&d->capture, "exclude_kernel")))
		record_command_set(c, KCORE, NULL);
	ask_for_build_ids(c);
}

void advise(struct capture_summary *d)
{
	struct record_command c =
		record_command_of_field(record_get(&d->capture, "command"), &d->arena);
	struct value format = record_get(&d->capture, "format");
	bool simpleperf = value_is(format, "simpleperf");

	/* No command made such a capture. */
	if (capture_is_from_probe(value_to_string(format, &d->arena)))
		return;
	d->advised_from_recorded = record_command_records(&c);
	if (!d->advised_from_recorded)
		c = example_command(d);
	if (found(d, &FINDING_NO_TRACE))
		ask_for_trace(&c, simpleperf && d->advised_from_recorded);
	else if (!simpleperf)
		advise_perf(&c, d);
	else if (d->advised_from_recorded)
		advise_simpleperf(&c, d);
	if (c.changed && !d->advised_from_recorded)
		complete_example(&c, d);
	for (size_t i = 0; c.changed && i < c.count; i++)
		VEC_PUSH(&d->advised, c.words[i]);
}
