/* Counts the code that could not be read, and says why. */
#include "image/machine/internal.h"
#include "image/search/kernel.h"

enum {
	FILES_NAMED_MAX = 20,	    /* for each cause; the rest are summed */
	MISSES_PER_RANGE_MAX = 100, /* beyond this, an image is taken to be in the wrong place */
};

static void count_misses(struct misses *to, const struct misses *more)
{
	if (!more->hits.count)
		return;
	to->lowest = to->hits.count ? MIN(to->lowest, more->lowest) : more->lowest;
	to->highest = MAX(to->highest, more->highest);
	occurrences_add(&to->hits, more->hits.count, more->hits.first);
}

void machine_missed(struct machine *m, const struct machine_location *where, uint64_t address,
		    int el, uint64_t hits, uint64_t offset)
{
	MACHINE_LOCK(m);
	struct misses *misses = &m->unmapped[el >= 0 && el < LEVEL_UNKNOWN ? el : LEVEL_UNKNOWN];

	if (where->binary)
		misses = &m->listed.at[where->binary->number]->misses;
	else if (where->problem == FINDING_KERNEL_MISSING.code ||
		 where->problem == FINDING_KERNEL_HIDDEN.code)
		misses = &m->in_kernel;
	else if (where->problem == FINDING_GUEST.code)
		misses = &m->in_guest;
	count_misses(misses, &(struct misses){ { hits, offset }, address, address });
}

void machine_decoded(struct machine *m, uint64_t ranges)
{
	MACHINE_LOCK(m);
	m->decoded = (m->decoded == UNKNOWN ? 0 : m->decoded) + ranges;
}

struct report {
	struct machine *m;
	struct findings *findings;
	uint64_t all_misses;
	const char *effect; /* of a miss */
	struct buf text;
};

/* The start of a sentence on these misses, with their share if the decoder has given its total. */
static const char *describe_misses(struct report *r, const struct misses *misses)
{
	const struct machine *m = r->m;
	bool one = misses->hits.count == 1;

	r->text.len = 0;
	if (m->is_sampled)
		buf_printf(&r->text, "%" PRIu64 " %s", misses->hits.count,
			   one ? "sample lies" : "samples lie");
	else
		buf_printf(&r->text, "The trace went %" PRIu64 " time%s", misses->hits.count,
			   one ? "" : "s");
	if (m->decoded != UNKNOWN)
		buf_printf(&r->text, " (%.0f%% of its ranges and gaps)",
			   100.0 * (double)misses->hits.count /
				   (double)(m->decoded + r->all_misses));
	buf_printf(&r->text, " %s 0x%" PRIx64, m->is_sampled ? "at" : "to", misses->lowest);
	if (misses->highest != misses->lowest)
		buf_printf(&r->text, "..0x%" PRIx64, misses->highest);
	return buf_string(&r->text);
}

/* Raises a finding whose text starts by describing the misses, and goes on with `format`. */
#define RAISE_MISSES(r, kind, source, misses, format, ...) \
	findings_raise((r)->findings, kind, source, (misses)->hits.count, (misses)->hits.first, \
		       "%s" format, describe_misses(r, misses), __VA_ARGS__)

static const struct finding_kind *cause_of(const struct known_binary *b)
{
	return b->image.problem ? b->image.problem : &FINDING_IMAGE_NO_CODE;
}

static void report_binary(struct report *r, const struct known_binary *b)
{
	const struct image *image = &b->image;
	const struct misses *misses = &b->misses;
	const char *id = image->build_id;

	if (image->problem)
		RAISE_MISSES(r, image->problem, image->dso, misses, " in %s (%s%s), and %s. %s",
			     image->dso, id ? "build ID " : "no build ID", id ? id : "", r->effect,
			     image->explanation);
	else if (image->code.blob && image->kind == DSO_MODULE && !image->from_kcore)
		RAISE_MISSES(
			r, &FINDING_KERNEL_MISSING, image->dso, misses,
			" in %s, but %s does not hold the module's stubs, nor tell where its calls to other code lead.",
			image->dso, image->code.blob->name);
	else if (image->code.blob)
		RAISE_MISSES(
			r, &FINDING_IMAGE_NO_CODE, image->dso, misses,
			" in %s, but %s holds no code for those addresses: it may be cut short, or be another file.",
			image->dso, image->code.blob->name);
}

static int most_missed_first(const void *pa, const void *pb)
{
	const struct known_binary *a = *(struct known_binary *const *)pa,
				  *b = *(struct known_binary *const *)pb;

	if (!streq(cause_of(a)->code, cause_of(b)->code))
		return strcmp(cause_of(a)->code, cause_of(b)->code);
	return a->misses.hits.count != b->misses.hits.count
		       ? COMPARE(b->misses.hits.count, a->misses.hits.count)
		       : strcmp(a->image.dso, b->image.dso);
}

static void report_binaries(struct report *r)
{
	VEC(struct known_binary *) missed = { 0 };

	VEC_EACH(b, &r->m->listed)
		if ((*b)->misses.hits.count && !is_misplaced(*b))
			VEC_PUSH(&missed, *b);
	VEC_SORT(&missed, most_missed_first);
	for (size_t first = 0, i; first < missed.len; first = i) {
		const struct finding_kind *cause = cause_of(missed.at[first]);
		struct misses rest = { 0 };

		for (i = first; i < missed.len && streq(cause_of(missed.at[i])->code, cause->code);
		     i++)
			if (i - first < FILES_NAMED_MAX)
				report_binary(r, missed.at[i]);
			else
				count_misses(&rest, &missed.at[i]->misses);
		if (rest.hits.count)
			RAISE_MISSES(r, cause, NULL, &rest,
				     " in %zu more files, which trace-info lists.",
				     i - first - FILES_NAMED_MAX);
	}
	VEC_FREE(&missed);
}

static void report_doubts(struct report *r, const struct known_binary *b)
{
	const struct image *image = &b->image;
	const char *file = image->code.blob->name;

	if (image->wrong_build_id)
		findings_raise(
			r->findings, &FINDING_IMAGE_MISMATCH, image->dso, 1, UNKNOWN,
			"%s is used as asked, though its build ID is %s and the capture's is %s. Rows in it may be wrong.",
			file, b->binary.build_id ? b->binary.build_id : "absent", image->build_id)
			->severity = SEVERITY_SKEW;
	else if (!image->build_id && !image->from_kcore && !b->given && image->kind != DSO_DUMP)
		findings_raise(
			r->findings, &FINDING_IMAGE_UNVERIFIED, image->dso, 1, UNKNOWN,
			"The capture has no build ID for %s, so %s was matched by name and architecture only.",
			image->dso, file);
	if (image->from_host && !image->build_id)
		findings_raise(
			r->findings, &FINDING_IMAGE_HOST, image->dso, 1, UNKNOWN,
			"This host's own %s is used, on trust: the capture has no build ID for it.",
			file);
	if (b->was_read && dso_in_kernel(image->kind) &&
	    (!image->from_kcore || image->from_other_boot))
		findings_raise(
			r->findings, &FINDING_KERNEL_PATCHED, image->dso, 1, UNKNOWN,
			"%s is decoded from %s%s. The kernel rewrites its code at boot and at run time, so that file may differ from what ran.",
			image->dso, file,
			image->from_kcore ? ", which was copied in another boot" : "");
}

static void describe_given(const struct machine *m, struct buf *text)
{
	for (uint32_t i = 0; i < m->finder.given.len; i++) {
		const struct address_space *space =
			m->finder.given.at[i].address == UNKNOWN ? &m->unplaced : &m->placed;
		uint64_t first = UINT64_MAX, last = 0;

		VEC_EACH(map, &space->maps)
			if (map->binary == i) {
				first = MIN(first, map->first);
				last = MAX(last, map->last);
			}
		buf_printf(text, " %s ", m->finder.given.at[i].name);
		if (first > last)
			buf_puts(text, "has no address.");
		else
			buf_printf(text, "lies at 0x%" PRIx64 "..0x%" PRIx64 ".", first, last);
	}
}

/* Returns whether a wrong address in --image explains the unmapped addresses. */
static bool report_given(struct report *r, const struct misses *unmapped)
{
	struct machine *m = r->m;

	for (size_t i = 0; i < m->finder.given.len; i++) {
		const struct known_binary *b = m->binaries.at[i];

		if (is_misplaced(b))
			findings_raise(
				r->findings, &FINDING_IMAGE_BASE, b->given->name,
				MAX(b->misses.hits.count, 1),
				b->misses.hits.count ? b->misses.hits.first : UNKNOWN,
				"%s is placed at 0x%" PRIx64
				", which is odd: probably a Thumb entry point. It is not used.",
				b->given->name, b->given->address);
		if (b->overruled_by)
			findings_raise(
				r->findings, &FINDING_IMAGE_MISMATCH, b->given->name, 1, UNKNOWN,
				"%s has build ID %s, so it is not used where the capture has %s with build ID %s.",
				b->given->name, b->binary.build_id, b->overruled_by->image.dso,
				b->overruled_by->image.build_id)
				->severity = SEVERITY_SKEW;
	}
	bool nearly_all =
		!m->listed.len ||
		(m->decoded != UNKNOWN && m->decoded < unmapped->hits.count / MISSES_PER_RANGE_MAX);

	VEC_EACH(dump, &m->dumps.maps)
		if (unmapped->hits.count && nearly_all && dump->first % 2) {
			RAISE_MISSES(r, &FINDING_DUMP_BASE, m->binaries.at[dump->binary]->image.dso,
				     unmapped,
				     ", outside every dump. That of %s starts at 0x%" PRIx64
				     ", which is odd: probably a Thumb PC.",
				     m->binaries.at[dump->binary]->image.dso, dump->first);
			return true;
		}
	if (!unmapped->hits.count || !nearly_all || !m->finder.given.len || m->has_recorded_maps ||
	    m->dumps.maps.len)
		return false;
	struct buf places = { 0 };

	describe_given(m, &places);
	RAISE_MISSES(r, &FINDING_IMAGE_BASE, NULL, unmapped,
		     ", outside every image, so next to nothing could be decoded.%s",
		     buf_string(&places));
	buf_free(&places);
	return true;
}

static void report_unmapped(struct report *r)
{
	static const char *const levels[LEVEL_COUNT] = { "EL0", "EL1", "EL2", "EL3", NULL };
	static const char *const guesses[LEVEL_COUNT] = {
		"",
		" It may be a guest's kernel, or a 32-bit one.",
		" It may be a hypervisor or a guest.",
		" It is secure firmware, which no recorder maps.",
		"",
	};
	struct machine *m = r->m;
	struct misses all = { 0 };

	for (unsigned el = 0; el < LEVEL_COUNT; el++)
		count_misses(&all, &m->unmapped[el]);
	if (report_given(r, &all) || !all.hits.count)
		return;
	if (!m->has_recorded_maps && !m->dumps.maps.len && !m->finder.given.len) {
		RAISE_MISSES(r, &FINDING_NOTHING_GIVEN, NULL, &all, "%s",
			     ", but the capture names no code and none was given.");
		return;
	}
	for (unsigned el = 0; el < LEVEL_COUNT; el++)
		if (m->unmapped[el].hits.count)
			RAISE_MISSES(r, &FINDING_UNMAPPED, levels[el], &m->unmapped[el],
				     "%s%s, which lay in no %s, and that code is left out.%s",
				     levels[el] ? " at " : "", levels[el] ? levels[el] : "",
				     m->has_recorded_maps ? "mapping of the process"
							  : "dump or image",
				     m->has_recorded_maps || el == 3 ? guesses[el] : "");
}

void machine_report(struct machine *m, struct findings *findings)
{
	struct report r = { .m = m,
			    .findings = findings,
			    .effect = m->is_sampled ? "no symbol can be given there"
						    : "that code is left out" };

	MACHINE_LOCK(m);
	r.all_misses = m->in_kernel.hits.count + m->in_guest.hits.count;
	for (unsigned el = 0; el < LEVEL_COUNT; el++)
		r.all_misses += m->unmapped[el].hits.count;
	VEC_EACH(b, &m->listed)
		r.all_misses += (*b)->misses.hits.count;
	blobs_report(&m->finder.blobs, findings);
	/* After a failure to read, a file that seems missing may well be there. */
	if (!m->finder.blobs.failed)
		report_binaries(&r);
	report_unmapped(&r);
	if (m->in_guest.hits.count)
		RAISE_MISSES(&r, &FINDING_GUEST, NULL, &m->in_guest,
			     " in a guest, of which the host's files tell nothing, and %s.",
			     r.effect);
	if (m->in_kernel.hits.count)
		RAISE_MISSES(
			&r, m->is_kernel_hidden ? &FINDING_KERNEL_HIDDEN : &FINDING_KERNEL_MISSING,
			NULL, &m->in_kernel, " in the kernel, and that code is left out: %s.",
			m->is_kernel_hidden
				? "the capture puts the kernel at address 0, as it does when addresses are hidden"
				: "no map or kcore covers it");
	VEC_EACH(b, &m->listed)
		if ((*b)->image.code.blob)
			report_doubts(&r, *b);
	kernel_report(&m->finder, findings);
	buf_free(&r.text);
}
