#include "export/profiles_internal.h"

extern const struct profile_format profile_format_autofdo, profile_format_llvm, profile_format_bolt,
	profile_format_lcov, profile_format_pprof;

const struct profile_format *const profile_formats[] = {
	&profile_format_autofdo, &profile_format_llvm,	&profile_format_bolt,
	&profile_format_lcov,	 &profile_format_pprof, NULL,
};

static int stop(struct findings *findings, const struct finding_kind *kind, const char *text,
		const char *name, struct error *err)
{
	return finding_to_error(
		findings_raise(findings, kind, NULL, 1, UNKNOWN, "%s%s", text, name), err);
}

/* Returns how many binaries were chosen, or -1. */
static int check_choice(const struct profile_totals *totals, const struct profile_request *r,
			struct findings *findings, struct error *err)
{
	int chosen = 0;

	VEC_EACH(name, &r->binaries) {
		bool found = false;

		VEC_EACH(b, &totals->binaries)
			found |= profile_binary_is_named(b, *name);
		if (!found)
			return stop(findings, &FINDING_PROF_EMPTY, "no row lies in a binary named ",
				    *name, err);
	}
	VEC_EACH(b, &totals->binaries) {
		chosen += b->program != NULL;
		if (b->program && b->counts[PROFILE_BLOCK].len && b->counts[PROFILE_SAMPLE].len)
			return error_set(err,
					 "%s has both traced and sampled rows, whose counts cannot "
					 "be added: make a profile of each",
					 b->dso);
	}
	if (chosen > 1 && !r->format->holds_many && !profiles_go_to_folder(r))
		return stop(findings, &FINDING_PROF_MANY,
			    "rows lie in several binaries, and a profile is of one", "", err);
	return chosen;
}

/* Returns why the binary gets no text, or NULL. */
static const char *make_text(const struct profile_request *r, const struct profile_binary *b,
			     struct findings *findings, struct profile_texts *texts)
{
	const struct profile_export e = profile_export_of(r, b);
	const char *obstacle = r->format->check(b, findings);
	struct buf text = { 0 };

	if (obstacle)
		return obstacle;
	if (r->base != PROFILE_BASE_FILE && !e.info->segment_count)
		return "this profile needs the binary's ELF file";
	if (!r->format->write(&e, &text)) {
		buf_free(&text);
		return "no row lies in the code of the binary's file";
	}
	VEC_PUSH(&texts->made, (struct profile_text){ b, text });
	return NULL;
}

static void raise_partial_view(const struct profile_totals *totals, const char *effect,
			       struct findings *findings)
{
	/* Gaps are a loss. In a partial profile, nothing else may tell of them. */
	if (totals->gaps)
		findings_raise(findings, &FINDING_PARTIAL_PROFILE, NULL, 1, UNKNOWN,
			       "the trace has %" PRIu64 " gap%s, so %s", totals->gaps,
			       totals->gaps > 1 ? "s" : "", effect)
			->severity = SEVERITY_LOSS;
	else if (totals->has_losses || totals->is_filtered)
		findings_raise(findings, &FINDING_PARTIAL_PROFILE, NULL, 1, UNKNOWN, "%s, so %s",
			       totals->has_losses ? "some trace was lost"
						  : "only part of the run was traced",
			       effect);
}

int profiles_make(const struct profile_totals *totals, const struct profile_request *r,
		  struct findings *findings, struct profile_texts *texts, struct error *err)
{
	const char *effect = r->format->effect_of_gaps;
	const char *obstacle = "no flow or spe row lies in any binary";
	int chosen = check_choice(totals, r, findings, err);

	if (chosen < 0)
		return -1;
	VEC_EACH(b, &totals->binaries) {
		size_t raised = findings->list.len;

		if (b->program && (obstacle = make_text(r, b, findings, texts)) && chosen > 1 &&
		    findings->list.len == raised)
			VEC_PUSH(&texts->skipped,
				 xasprintf("no profile of %s: %s", b->dso, obstacle));
	}
	findings_announce(findings, FINDING_PROF_NO_LINES.code);
	findings_announce(findings, FINDING_PROF_NO_RELOCS.code);
	if (!texts->made.len)
		return stop(findings, &FINDING_PROF_EMPTY, obstacle, "", err);
	raise_partial_view(totals, effect ? effect : "the counts are samples of what ran",
			   findings);
	return 0;
}

void profile_texts_free(struct profile_texts *texts)
{
	VEC_EACH(made, &texts->made)
		buf_free(&made->text);
	VEC_EACH(message, &texts->skipped)
		free(*message);
	VEC_FREE(&texts->made);
	VEC_FREE(&texts->skipped);
}
