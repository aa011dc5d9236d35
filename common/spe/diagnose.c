/* The findings about SPE data: what was lost, and what may mislead. */
#include "spe/config.h"
#include "spe/internal.h"

/* Every core discards some sampled operations. Fewer than one in RARELY earn only a note. */
enum { FEW_ROWS = 100, RARELY = 10 };

static void diagnose_losses(const struct spe_decoder *d, struct findings *set)
{
	FINDINGS_RAISE_ANY(set, &FINDING_SPE_COLLISION, NULL, d->collisions,
			   "in %" PRIu64 " of %" PRIu64 " stretches, samples were skipped while "
			   "an earlier one was in flight, so what follows a slow operation is "
			   "under-counted",
			   d->collisions.count, d->fragments);
	FINDINGS_RAISE_ANY(set, &FINDING_SPE_BUFFER_FULL, NULL, d->truncations,
			   "the buffer filled and sampling paused after %" PRIu64 " of %" PRIu64
			   " stretches; how many samples that cost is not known",
			   d->truncations.count, d->fragments);

	struct occurrences bad = d->bad_packets, cut = { 0 };
	uint64_t skipped = 0;

	VEC_EACH(reader, &d->readers) {
		const struct spe_scan_stats *t = &(*reader)->scanner.stats;

		occurrences_add(&bad, t->bad_bytes.count, t->bad_bytes.first);
		occurrences_add(&cut, t->unfinished.count, t->unfinished.first);
		occurrences_add(&cut, t->headless.count, t->headless.first);
		skipped += t->skipped;
	}
	if (d->options->packets)
		FINDINGS_RAISE_ANY(set, &FINDING_SPE_BAD_PACKET, NULL, bad,
				   "bytes that start no packet are listed with an error");
	else
		FINDINGS_RAISE_ANY(
			set, &FINDING_SPE_BAD_PACKET, NULL, bad,
			"bytes that start no packet were skipped, with the records that they "
			"hit; %" PRIu64 " bytes in all gave no row",
			skipped);
	FINDINGS_RAISE_ANY(set, &FINDING_SPE_PARTIAL, NULL, cut,
			   "records that lack their start or their end were dropped");
	if (!cut.count)
		FINDINGS_RAISE_ANY(set, &FINDING_SPE_PARTIAL, NULL, d->partials,
				   "the kernel marked the last record of a stretch as lost");
}

static void diagnose_event(const struct capture_info *info, struct findings *set)
{
	struct buf filters = { 0 };

	if (!info->has_event)
		return;
	spe_config_filters(&filters, info->config);
	if (filters.len)
		findings_raise(
			set, &FINDING_SPE_FILTERED, NULL, 1, UNKNOWN,
			"a filter kept only some samples (%s), so miss rates and means do not "
			"describe the program",
			buf_string(&filters));
	buf_free(&filters);
	if (!(info->config[0] & SPE_JITTER))
		findings_raise(
			set, &FINDING_SPE_NO_JITTER, NULL, 1, UNKNOWN,
			"the period was fixed, so sampling may have fallen in step with a loop");
	if (info->config[0] & SPE_PCT_ENABLE)
		findings_raise(set, &FINDING_SPE_PHYSICAL_TIME, NULL, 1, UNKNOWN,
			       "timestamps are from the physical counter, so times may be offset "
			       "from the kernel's");
}

static void diagnose_time_and_threads(const struct spe_decoder *d, const struct spe_row_stats *c,
				      struct findings *set)
{
	uint64_t untimed = c->rows - c->with_ts;

	if (untimed)
		findings_raise(
			set, &FINDING_SPE_NO_TIME, NULL, untimed, UNKNOWN,
			"%s samples have no timestamp, so they keep the order of the file, and "
			"their time is empty",
			c->with_ts ? "some" : "the");
	if (c->with_ts && d->info->other_clock)
		findings_raise(
			set, d->clock.known ? &FINDING_SPE_OTHER_CLOCK : &FINDING_SPE_NO_OFFSET,
			NULL, c->with_ts, UNKNOWN, "the records are on another clock, %s",
			d->clock.known
				? "so times are estimates, late by the least delay of an AUX "
				  "record"
				: "and no AUX record ties it to the samples, so rows have ts "
				  "but no time");
	else if (c->with_ts && !d->clock.known && !d->options->raw)
		findings_raise(
			set, &FINDING_SPE_NO_CLOCK, NULL, c->with_ts, UNKNOWN,
			"the capture does not say how ticks become nanoseconds, so rows have "
			"ts but no time");
	FINDINGS_RAISE_ANY(set, &FINDING_SPE_TIME_ORDER, NULL, d->backwards,
			   "time runs backwards within a buffer, so some rows are out of order");

	if (spe_owners_in_namespace(&d->owners))
		findings_raise(set, &FINDING_SPE_NAMESPACE, NULL, c->with_context, UNKNOWN,
			       "the recorder ran in a PID namespace, so threads have its IDs; any "
			       "outside it keep the host's, and have no name");
	FINDINGS_RAISE_ANY(set, &FINDING_SPE_GUEST, NULL, c->in_guest,
			   "samples lie in a virtual machine, of which the host's files tell "
			   "nothing, so they have no dso");
	if (!c->with_context && !(d->info->per_thread && c->with_tid))
		findings_raise(set, &FINDING_SPE_NO_CONTEXT, NULL, c->rows, UNKNOWN,
			       "the samples have no context packets, %s",
			       c->with_tid
				       ? "so threads come from switch records, and a sample near a "
					 "switch may go to the wrong one"
				       : "and nothing else tells their thread, so it is empty");
}

/* Beside some CPUs whose MIDR is known, one unit stands for all the others. */
static bool has_mixed_cores(const struct capture_info *info)
{
	return info->unit_count > 1 && info->units[info->unit_count - 1].cpu < 0;
}

static void diagnose_data(const struct spe_decoder *d, const struct spe_row_stats *c,
			  struct findings *set)
{
	if (c->with_va && !c->with_pa && d->info->config[0] & SPE_PA_ENABLE)
		findings_raise(
			set, &FINDING_SPE_NO_PA, NULL, c->with_va, UNKNOWN,
			"physical addresses were asked for but no sample has one, so sharing "
			"between processes cannot be seen");
	if (c->with_va > c->with_data_dso && spe_fields_want(&d->options->fields, "data_dso") &&
	    d->info->has_event && !d->info->data_maps)
		findings_raise(set, &FINDING_SPE_NO_DATA_MAPS, NULL, c->with_va - c->with_data_dso,
			       UNKNOWN,
			       "only executable mappings were recorded, so data addresses have no "
			       "file and no symbol");
	FINDINGS_RAISE_ANY(set, &FINDING_SPE_TAGS, NULL, c->tagged,
			   "data addresses carry tags: va is without the tag, and va_tag has it");
	FINDINGS_RAISE_ANY(set, &FINDING_SPE_SOURCE_UNKNOWN, NULL, c->unnamed_source,
			   "each core has its own codes for data sources, and %s, so source is a "
			   "number",
			   has_mixed_cores(d->info)
				   ? "this machine has several kinds, of which the "
				     "capture names only the first CPU's"
				   : "this one's are not known");
}

static void diagnose_bias(const struct spe_decoder *d, const struct spe_row_stats *c,
			  struct findings *set)
{
	/* A counter that got past 4095 has 16 bits, and 4095 is then a number like any other. */
	struct occurrences saturated = c->past_12_bits ? c->at_16_bits : c->at_12_bits;

	FINDINGS_RAISE_ANY(set, &FINDING_SPE_SATURATED, NULL, saturated,
			   "latencies hit the counter's limit of %d, so the mean and the maximum "
			   "are lower bounds",
			   c->past_12_bits ? 65535 : 4095);
	if (c->not_retired.count)
		findings_raise(set, &FINDING_SPE_NOT_RETIRED, NULL, c->not_retired.count,
			       c->not_retired.first,
			       "%.1f%% of the samples are of operations that did not retire",
			       100.0 * (double)c->not_retired.count / (double)c->rows)
			->severity =
			c->not_retired.count * RARELY < c->rows ? SEVERITY_NOTE : SEVERITY_SKEW;
	if (c->rows < FEW_ROWS && !d->options->shards)
		findings_raise(set, &FINDING_SPE_FEW, NULL, c->rows, UNKNOWN,
			       "any share rests on fewer than %d samples", FEW_ROWS);
	/* Nearly every N1 has this, and no way of recording avoids it, so it is only a note. */
	for (size_t i = 0; i < d->info->unit_count; i++)
		if (spe_core_is_biased(spe_unit_midr(&d->info->units[i])))
			findings_raise(
				set, &FINDING_SPE_N1_BIAS, NULL, 1, UNKNOWN,
				"Neoverse N1 before r4p1 samples branch targets too often, and "
				"the instructions after them too seldom (erratum 1694299)");
}

/* Rows need no code, so a missing file loses none. But the user must hear of a refused one. */
static void diagnose_images(const struct spe_decoder *d, struct findings *set)
{
	struct findings about_code = { 0 };

	machine_report(d->machine, &about_code);
	VEC_EACH(f, &about_code.list) {
		bool refused = streq(f->code, FINDING_IMAGE_MISMATCH.code) ||
			       streq(f->code, FINDING_UNREADABLE.code);
		struct finding_kind kind = { f->code, refused ? SEVERITY_SKEW : SEVERITY_NOTE,
					     f->advice };

		if (finding_is_refutation(f))
			kind.severity = f->severity;
		if (refused || streq(f->code, FINDING_IMAGE_HOST.code) ||
		    (d->options->summary && streq(f->code, FINDING_IMAGE_MISSING.code)))
			findings_raise(set, &kind, f->source, f->count, f->offset, "%s", f->text);
	}
	findings_free(&about_code);
}

void spe_diagnose(const struct spe_decoder *d, struct findings *findings)
{
	const struct spe_row_stats *stats = spe_rows_stats(d->rows);

	diagnose_losses(d, findings);
	if (d->options->packets)
		return;
	diagnose_event(d->info, findings);
	if (!stats->rows)
		return;
	diagnose_time_and_threads(d, stats, findings);
	diagnose_data(d, stats, findings);
	diagnose_bias(d, stats, findings);
	diagnose_images(d, findings);
}
