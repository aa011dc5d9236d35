/* The account of each trace source in a capture, and the findings that follow from it. */
#include "cs/internal.h"

#include "stream/account.h"

#include <stdio.h>

struct trace_source *sources_find(struct sources *s, const struct chunk_part *part,
				  struct value sink)
{
	const uint64_t key[] = { (uint64_t)part->cpu, (uint64_t)part->id, part->unit.protocol,
				 value_hash(sink) };
	uint32_t number = keyset_add(&s->keys, key, sizeof(key), NULL);

	if (number == s->list.len) {
		struct trace_source *source = ARENA_ARRAY(&s->arena, struct trace_source, 1);

		*source = (struct trace_source){
			part->cpu,  part->id,	    value_copy(sink, &s->arena),
			part->unit, part->tid >= 0, .number = number
		};
		VEC_PUSH(&s->list, source);
	}
	return s->list.at[number];
}

void sources_free(struct sources *s)
{
	VEC_FREE(&s->list);
	keyset_free(&s->keys);
	arena_free(&s->arena);
	code_stats_free(&s->code);
}

bool sources_gave_nothing(const struct sources *s)
{
	struct decode_stats all = { 0 };

	VEC_EACH(source, &s->list)
		decode_stats_add(&all, &(*source)->stats);
	return all.bytes && all.rows == all.side_rows && (all.losses || !all.rows);
}

static void write_source(const struct trace_source *source, const struct decode_config *config,
			 struct writer *out)
{
	const struct decode_stats *t = &source->stats;
	const struct source_account account = {
		.protocol = cs_protocols[source->unit.protocol].name,
		.bytes = t->bytes,
		.unsynced = t->unsynced,
		.skipped = t->skipped,
		.padding = t->padding,
		.unclaimed = source->unit.protocol == PROTOCOL_UNKNOWN ? t->bytes : 0,
		.rows = t->rows - t->side_rows,
		.has_times = t->first_time,
		.first_time = t->first_time,
		.last_time = t->last_time,
	};

	account_write_source(out, config->capture, &account);
	writer_set(out, "cpu", value_id(source->cpu));
	writer_set(out, "id", value_id(source->id));
	writer_set(out, "sink", source->sink);
	writer_set(out, "insns", value_known(config->summary ? t->insns : UNKNOWN));
}

static int by_cpu_and_id(const void *pa, const void *pb)
{
	const struct trace_source *a = *(struct trace_source *const *)pa,
				  *b = *(struct trace_source *const *)pb;

	if (a->cpu != b->cpu)
		return COMPARE((uint32_t)a->cpu, (uint32_t)b->cpu);
	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->number, b->number);
}

/* The binaries' numbers depend on which worker met them first, so they cannot give the order. */
static int by_ranges_and_name(const void *pa, const void *pb)
{
	const struct code_use *a = pa, *b = pb;

	return a->ranges != b->ranges ? COMPARE(b->ranges, a->ranges)
				      : strcmp(a->binary->dso, b->binary->dso);
}

void sources_summarise(struct sources *s, const struct decode_config *config, struct writer *out)
{
	const struct machine_binary *b;

	VEC_SORT(&s->list, by_cpu_and_id);
	VEC_EACH(source, &s->list)
		if ((*source)->stats.bytes)
			write_source(*source, config, out);
	for (uint32_t number = 0; (b = machine_binary(config->machine, number)); number++)
		code_stats_use(&s->code, b);
	VEC_SORT(&s->code.uses, by_ranges_and_name);
	VEC_EACH(use, &s->code.uses) {
		b = use->binary;
		const struct binary_account account = { b->dso, b->build_id, b->image,
							machine_binary_state(config->machine, b),
							use->ranges };

		account_write_binary(out, config->capture, &account);
	}
}

/* Findings */

/* Fewer errors than this say nothing about the configuration. */
enum { LEAST_ERRORS_FOR_WRONG_CONFIG = 3 };

struct report {
	struct findings *findings;
	const struct decode_config *config;
	bool hopeless; /* nothing usable came out of the whole capture */
};

static void report_sync(const struct report *r, const struct decode_stats *t, const char *name,
			bool is_itm)
{
	struct occurrences none = t->losses_by_kind[LOSS_NO_SYNC],
			   late = t->losses_by_kind[LOSS_LATE_SYNC];

	if (!t->syncs && t->unsynced)
		findings_raise(r->findings, &FINDING_NO_SYNC, name, MAX(none.count, 1),
			       none.count ? none.first : UNKNOWN,
			       "%s has %" PRIu64
			       " bytes and no %s, so none of them can be decoded.",
			       name, t->bytes, is_itm ? "run of ITM packets" : "sync point")
			->severity = r->hopeless ? SEVERITY_STOP : SEVERITY_LOSS;
	else
		FINDINGS_RAISE_ANY(r->findings, &FINDING_NO_SYNC, name, none,
				   "%" PRIu64
				   " stretches of %s have no sync point, and were left out.",
				   none.count, name);
	if (late.count)
		findings_raise(r->findings, &FINDING_LATE_SYNC, name, late.count, late.first,
			       "%" PRIu64 " of the %" PRIu64
			       " bytes of %s come before %s, and were left out.",
			       t->unsynced, t->bytes, name,
			       is_itm ? "its first run of packets" : "a sync point")
			->severity = t->unsynced > t->bytes / 2 ? SEVERITY_LOSS : SEVERITY_NOTE;
}

static void report_bad_packets(const struct report *r, const struct trace_source *s,
			       const char *name)
{
	const struct decode_stats *t = &s->stats;
	struct occurrences bad = t->losses_by_kind[LOSS_BAD_PACKET];
	bool blank = cs_unit_is_etm4(&s->unit) && (!s->unit.trcidr0 || !s->unit.trcidr2);
	bool frequent = cs_protocols[s->unit.protocol].traces_instructions && !r->config->packets &&
			bad.count >= LEAST_ERRORS_FOR_WRONG_CONFIG && bad.count > t->syncs / 2;
	struct buf registers = { 0 };

	FINDINGS_RAISE_ANY(r->findings, &FINDING_BAD_PACKET, name, bad,
			   "%s has packets that are reserved or out of place; %" PRIu64
			   " bytes were skipped.",
			   name, t->skipped);
	if (!frequent && !blank)
		return;
	if (frequent && r->hopeless && findings_find(r->findings, FINDING_WRONG_FRAMING.code)) {
		findings_raise(
			r->findings, &FINDING_WRONG_FRAMING, name, bad.count, bad.first,
			"Errors follow most sync points of %s, and another framing fits it better.",
			name);
		return;
	}
	cs_unit_describe(&s->unit, &registers);
	findings_raise(r->findings, &FINDING_WRONG_CONFIG, name, MAX(bad.count, 1),
		       bad.count ? bad.first : UNKNOWN,
		       "%s, so the registers for %s are probably wrong. It was read as %s with %s.",
		       frequent ? "Errors follow most sync points" : "An ID register is zero", name,
		       cs_protocols[s->unit.protocol].name, buf_string(&registers))
		->severity = r->hopeless && bad.count ? SEVERITY_STOP
			     : bad.count	      ? SEVERITY_LOSS
						      : SEVERITY_SKEW;
	buf_free(&registers);
}

static void report_source(const struct report *r, const struct trace_source *s)
{
	const struct occurrences *losses = s->stats.losses_by_kind;
	const char *unsupported = cs_unit_unsupported(&s->unit, r->config->opencsd);
	char name[64];

	if (s->cpu >= 0 && s->id >= 0)
		snprintf(name, sizeof(name), "CPU %d, ID 0x%x", s->cpu, (unsigned)s->id);
	else if (s->cpu >= 0)
		snprintf(name, sizeof(name), "CPU %d", s->cpu);
	else
		snprintf(name, sizeof(name), s->id >= 0 ? "ID 0x%x" : "the trace", (unsigned)s->id);
	report_sync(r, &s->stats, name, s->unit.protocol == PROTOCOL_ITM);
	report_bad_packets(r, s, name);
	FINDINGS_RAISE_ANY(r->findings, &FINDING_OVERFLOW, name, losses[LOSS_OVERFLOW],
			   "The trace unit of %s outran its sink, and dropped trace.", name);
	FINDINGS_RAISE_ANY(r->findings, &FINDING_UNSUPPORTED_TRACE, name, losses[LOSS_UNSUPPORTED],
			   "%s cannot be decoded: it was recorded with %s.", name,
			   unsupported ? unsupported : "options that OpenCSD refuses");
	FINDINGS_RAISE_ANY(
		r->findings, &FINDING_DECODER_CRASH, name, losses[LOSS_CRASH],
		"OpenCSD crashed or stalled on %s. Decoding went on at the next sync point.", name);
}

static void report_time(const struct report *r, const struct decode_stats *all, size_t sources)
{
	const struct occurrences *stuck = &all->losses_by_kind[LOSS_TIME_STUCK];

	/* Without times one source is still in order, but several cannot be merged. */
	if (!all->timestamps)
		findings_raise(
			r->findings, &FINDING_NO_TIME, NULL, 1, UNKNOWN,
			"The trace has no timestamps: time is empty, and order holds only within a source.")
			->severity = sources > 1 ? SEVERITY_SKEW : SEVERITY_NOTE;
	FINDINGS_RAISE_ANY(r->findings, &FINDING_TIME_STUCK, NULL, *stuck,
			   "%" PRIu64 " of %" PRIu64
			   " timestamps are 0 or go backwards; their rows have no time.",
			   stuck->count, all->timestamps);
	if (all->timestamps > stuck->count && !r->config->clock.known)
		findings_raise(
			r->findings, &FINDING_TIME_FOREIGN, NULL, 1, UNKNOWN,
			"The timestamps cannot be compared with kernel time: rows have ts, in ticks, and no time.")
			->severity = r->config->from_linux ? SEVERITY_SKEW : SEVERITY_NOTE;
}

static void report_threads_and_time(const struct report *r, const struct sources *s)
{
	struct decode_stats all = { 0 };
	size_t sources = 0;
	bool per_cpu = false;

	VEC_EACH(each, &s->list) {
		const struct trace_source *source = *each;

		if (!cs_protocols[source->unit.protocol].traces_instructions ||
		    !source->stats.syncs)
			continue;
		decode_stats_add(&all, &source->stats);
		per_cpu |= !source->per_thread;
		sources++;
	}
	if (!sources || r->config->packets)
		return;
	report_time(r, &all, sources);
	if (r->config->from_linux && per_cpu && !all.thread_in_trace)
		findings_raise(
			r->findings, &FINDING_NO_CONTEXT, NULL, 1, UNKNOWN,
			"The trace does not say which thread ran, %s.",
			all.first_time
				? "so threads come from switch records, and may be wrong near a switch"
				: "and without kernel time switch records cannot tell: tid is empty");
}

static void report_binary(const struct report *r, const struct code_use *use)
{
	const struct machine_binary *binary = use->binary;
	const struct occurrences *implausible = &use->implausible, *misfits = &use->misfits;
	struct buf text = { 0 };

	if (implausible->count)
		buf_printf(
			&text,
			" %" PRIu64 " of %" PRIu64
			" ranges in %s (%.1f%%) hold data, or pass a branch that is always taken; the first at 0x%" PRIx64
			".",
			implausible->count, use->ranges, binary->dso,
			100.0 * (double)implausible->count / (double)use->ranges,
			implausible->first);
	if (misfits->count)
		buf_printf(
			&text,
			" The trace does not fit %s in %" PRIu64 " place%s, the first at 0x%" PRIx64
			": the code has other branches than the trace tells of, or no branch in %d instructions.",
			binary->dso, misfits->count, misfits->count == 1 ? "" : "s", misfits->first,
			WALK_MAX);
	if (text.len)
		findings_raise(r->findings, &FINDING_IMAGE_SUSPECT, binary->dso,
			       implausible->count + misfits->count, UNKNOWN, "%s",
			       buf_string(&text) + 1)
			->severity = misfits->count ? SEVERITY_LOSS : SEVERITY_SKEW;
	buf_free(&text);
}

/* Counts are of instructions, so the result will be empty. */
static void report_no_instructions(const struct report *r, const struct sources *s)
{
	uint64_t rows = 0;

	VEC_EACH(source, &s->list) {
		if (cs_protocols[(*source)->unit.protocol].traces_instructions)
			return;
		rows += (*source)->stats.rows - (*source)->stats.side_rows;
	}
	if (rows)
		findings_raise(r->findings, &FINDING_NO_INSTRUCTIONS, NULL, rows, UNKNOWN,
			       "The trace is of ITM or STM, and has no instructions to count.");
}

void sources_report(struct sources *s, const struct decode_config *config, bool partial,
		    struct findings *findings)
{
	const struct report r = { findings, config, !partial && sources_gave_nothing(s) };

	VEC_EACH(source, &s->list)
		if ((*source)->unit.protocol != PROTOCOL_UNKNOWN)
			report_source(&r, *source);
	report_threads_and_time(&r, s);
	if (config->counts && !partial)
		report_no_instructions(&r, s);
	VEC_EACH(use, &s->code.uses)
		report_binary(&r, use);
}
