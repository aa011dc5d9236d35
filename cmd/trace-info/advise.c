/* The command that would have worked: the recorded one, with a change for each finding. */
#include "command.h"

#include <ctype.h>
#include <stdio.h>

enum { MIB = 1 << 20, PAGE = 4096, AUX_MIB = 64, DATA_MIB = 8, PERIOD = 16384, GROWTH = 4 };

static const struct option_name PAGES = { "-m", "--mmap-pages" };
static const struct option_name COUNT = { "-c", "--count" };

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

static void grow_pages(struct command *c, bool aux)
{
	const char *old = command_get(c, PAGES) ? command_get(c, PAGES) : "";
	int data_len = (int)strcspn(old, ",");
	const char *rest = old + data_len;
	char *value = aux ? xasprintf("%.*s,%" PRIu64 "M", data_len, old,
				      larger_mib(rest + (*rest == ','), AUX_MIB))
			  : xasprintf("%" PRIu64 "M%s", larger_mib(old, DATA_MIB), rest);

	command_set(c, PAGES, value);
	free(value);
}

static void raise_period(struct command *c, const struct capture_summary *d)
{
	uint64_t period = value_uint_or(record_get(&d->capture, "period"), 0);
	char value[sizeof("18446744073709551615")];

	snprintf(value, sizeof(value), "%" PRIu64, MAX(PERIOD, MIN(period, UINT32_MAX) * GROWTH));
	command_drop_terms(c, "period");
	command_remove(c, (struct option_name){ "-F", "--freq" });
	command_set(c, COUNT, value);
}

static void drop_spe_filters(struct command *c)
{
	static const char *const starts[] = { "branch_filter", "load_filter",  "store_filter",
					      "simd_filter",   "float_filter", "event_filter",
					      "inv_",	       "min_latency",  "discard" };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		command_drop_terms(c, starts[i]);
}

/*
 * Nothing came: make sure that a snapshot is taken, or else take away what could hold trace back.
 */
static void open_up(struct command *c)
{
	const struct option_name snapshot = { "-S", "--snapshot" };
	const char *mode = command_get(c, snapshot);

	if (mode && *mode != 'e') {
		struct option_name on_exit = { NULL, xasprintf("--snapshot=e%s", mode) };

		command_remove(c, snapshot);
		command_set(c, on_exit, NULL);
		free((char *)on_exit.full);
		return;
	}
	command_remove(c, (struct option_name){ NULL, "--filter" });
	command_drop_terms(c, "@");
	drop_spe_filters(c);
}

/* Whether a finding of this code is at least this bad. */
static bool has(const struct capture_summary *d, const char *code, enum severity least)
{
	VEC_EACH(f, &d->findings.list)
		if (streq(f->code, code) && f->severity >= least)
			return true;
	return false;
}

static bool found(const struct capture_summary *d, const char *code)
{
	return has(d, code, SEVERITY_NOTE);
}

static void advise_coresight(struct command *c, const struct capture_summary *d)
{
	if (found(d, "overflow")) {
		command_drop_terms(c, "cycacc");
		command_drop_terms(c, "branch_broadcast");
	}
	if (found(d, "legacy-id-range"))
		command_set(c, (struct option_name){ "-C", "--cpu" }, "0-47");
	if (has(d, "id-reused", SEVERITY_LOSS))
		command_remove(c, (struct option_name){ NULL, "--per-thread" });
	if (found(d, "kernel-missing") || found(d, "kernel-patched"))
		command_set(c, (struct option_name){ NULL, "--kcore" }, NULL);
	if (found(d, "image-unverified"))
		command_set(c, (struct option_name){ NULL, "--buildid-mmap" }, NULL);
	if (has(d, "no-context", SEVERITY_SKEW))
		command_set_term(c, "contextid");
	if (found(d, "no-time"))
		command_set_term(c, "timestamp");
}

static void advise_spe(struct command *c, const struct capture_summary *d)
{
	if (found(d, "spe-collision"))
		raise_period(c, d);
	if (found(d, "spe-filtered"))
		drop_spe_filters(c);
	if (found(d, "spe-no-time"))
		command_set_term(c, "ts_enable");
	if (found(d, "spe-no-jitter"))
		command_set_term(c, "jitter");
	if (found(d, "spe-physical-time"))
		command_drop_terms(c, "pct_enable");
	if (found(d, "spe-no-data-maps"))
		command_set(c, (struct option_name){ "-d", "--data" }, NULL);
}

static bool buffer_was_small(const struct capture_summary *d)
{
	bool wraps_by_design = value_is_set(record_get(&d->capture, "snapshot_mode"));

	return found(d, "buffer-full") || found(d, "spe-buffer-full") ||
	       (found(d, "buffer-wrap") && !wraps_by_design);
}

static void advise_perf(struct command *c, const struct capture_summary *d)
{
	if (found(d, "empty-trace"))
		open_up(c);
	if (found(d, "sideband-lost"))
		grow_pages(c, false);
	if (buffer_was_small(d))
		grow_pages(c, true);
	advise_coresight(c, d);
	advise_spe(c, d);
	if (found(d, "kernel-hidden") || found(d, "spe-no-context") || found(d, "spe-no-pa"))
		command_prefix(c, "sudo");
}

static void advise_simpleperf(struct command *c, const struct capture_summary *d)
{
	const struct option_name size = { NULL, "--aux-buffer-size" };
	const char *old = command_get(c, size);
	char value[sizeof("18446744073709551615M")];

	snprintf(value, sizeof(value), "%" PRIu64 "M", larger_mib(old ? old : "", AUX_MIB));
	if (buffer_was_small(d))
		command_set(c, size, value);
}

static void ask_for_trace(struct command *c, bool simpleperf)
{
	/* Trace takes the place of the samples, and of what only samples can carry. */
	static const struct option_name for_samples[] = {
		{ "-e", "--event" },	  { "-F", "--freq" },	    { "-c", "--count" },
		{ "-g", "--call-graph" }, { "-b", "--branch-any" }, { "-j", "--branch-filter" },
	};

	for (size_t i = 0; i < COUNT_OF(for_samples); i++)
		command_remove(c, for_samples[i]);
	if (simpleperf)
		command_remove(c, (struct option_name){ "-f", "--freq" });
	command_set(c, for_samples[0], simpleperf ? "cs-etm:u" : "cs_etm//u");
	if (!simpleperf)
		grow_pages(c, true);
}

static void start_afresh(struct capture_summary *d)
{
	bool spe = value_is(record_get(&d->capture, "trace"), "spe");
	const char *words[] = { "perf", "record", "-e", spe ? "arm_spe//" : "cs_etm//u",
				"--",	"./app" };

	d->advised.len = 0;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		VEC_PUSH(&d->advised, words[i]);
}

void advise(struct capture_summary *d)
{
	struct command c = { &d->advised, &d->arena, false };
	struct value format = record_get(&d->capture, "format");

	/* A probe made these. */
	if (value_is(format, "raw") || value_is(format, "snapshot"))
		return;
	capture_summary_command(d, &d->advised);
	VEC_EACH(word, &d->advised)
		d->advised_from_recorded |= streq(*word, "record");
	if (!d->advised_from_recorded)
		start_afresh(d);
	if (found(d, "no-trace")) {
		ask_for_trace(&c, value_is(format, "simpleperf") && d->advised_from_recorded);
	} else if (value_is(format, "simpleperf") && d->advised_from_recorded) {
		advise_simpleperf(&c, d);
	} else if (!value_is(format, "simpleperf")) {
		advise_perf(&c, d);
	}
	if (!c.changed)
		d->advised.len = 0;
}
