#include "export/write_profiles.h"

#include "export/lcov.h"
#include "export/profile_files.h"

#include "tool/messages.h"

#include <strings.h>

enum { BINARIES_LISTED = 20, BUILD_ID_PREFIX_MIN = 8 };

static const char *const suffixes[] = { "autofdo", "llvm", "bolt", "info" };

struct job {
	struct profile *profile;
	const struct request *request;
	struct findings *findings;
	profile_outputs *outputs;
	size_t wanted;
	const char *obstacle; /* why the last binary that was wanted gave nothing */
};

static bool is_named(const struct binary_profile *b, const char *name)
{
	const char *slash = strrchr(b->dso, '/');

	return streq(b->dso, name) || (slash && streq(slash + 1, name)) ||
	       (b->image && streq(b->image, name)) ||
	       (b->build_id && strlen(name) >= BUILD_ID_PREFIX_MIN &&
		strncasecmp(b->build_id, name, strlen(name)) == 0);
}

bool request_wants(const struct request *r, const struct binary_profile *b)
{
	VEC_EACH(name, &r->binaries)
		if (is_named(b, *name))
			return true;
	return !r->binaries.len;
}

static int by_rows(const void *left, const void *right)
{
	const struct binary_profile *a = *(void *const *)left, *b = *(void *const *)right;

	return a->rows != b->rows ? COMPARE(b->rows, a->rows) : COMPARE(a, b);
}

static void list_binaries(struct profile *p)
{
	VEC(const void *) list = { 0 };

	VEC_EACH(b, &p->binaries)
		VEC_PUSH(&list, b);
	VEC_SORT(&list, by_rows);
	if (list.len)
		tool_warn("these binaries have rows:");
	for (size_t i = 0; i < MIN(list.len, BINARIES_LISTED); i++) {
		const struct binary_profile *b = list.at[i];

		tool_note("%12" PRIu64 "  %-40s  %s", b->rows,
			  b->build_id ? b->build_id : "(no build ID)", b->dso);
	}
	if (list.len > BINARIES_LISTED)
		tool_note("and %zu more", list.len - BINARIES_LISTED);
	VEC_FREE(&list);
}

static int stop(struct job *job, const struct finding_kind *kind, const char *text,
		struct error *err)
{
	list_binaries(job->profile);
	return finding_to_error(findings_raise(job->findings, kind, NULL, 1, UNKNOWN, "%s", text),
				err);
}

/* Why the binary can have no profile of this format, or NULL. */
static const char *obstacle_for(const struct request *r, const struct binary_profile *b)
{
	const struct program_info *info = program_info(b->program);

	if (r->format == FORMAT_LCOV && !b->counts[COUNT_BLOCK].len)
		return "coverage needs instruction trace, and SPE has only samples";
	if ((r->format == FORMAT_LCOV || r->base != BASE_FILE) && !info->segment_count)
		return "this profile needs the binary's ELF file";
	if (r->format == FORMAT_LCOV && !program_has_lines(b->program))
		return "coverage needs a line table";
	if (r->format == FORMAT_BOLT && !b->counts[COUNT_EDGE].len && !b->counts[COUNT_RANGE].len)
		return "BOLT needs taken branches: record SPE with branch_filter=1";
	return NULL;
}

static void check_binary(struct job *job, const struct binary_profile *b)
{
	const struct program_info *info = program_info(b->program);
	enum format format = job->request->format;

	if (!info->segment_count)
		return;
	if (format == FORMAT_BOLT && !info->has_relocations)
		findings_raise(
			job->findings, &FINDING_PROF_NO_RELOCS, b->dso, 1, UNKNOWN,
			"%s has no relocations for its code, so BOLT cannot reorder functions",
			b->dso);
	if (format != FORMAT_BOLT && !program_has_lines(b->program))
		findings_raise(job->findings, &FINDING_PROF_NO_LINES, b->dso, 1, UNKNOWN,
			       "%s has no line table, so %s", b->dso,
			       format == FORMAT_LCOV
				       ? "it is left out"
				       : "with that file the consumer will find nothing");
}

static size_t format_binary(const struct request *r, const struct binary_profile *b,
			    struct buf *out)
{
	const struct feedback feedback = { b, r->base, r->unjoined };

	switch (r->format) {
	case FORMAT_AUTOFDO:
		return feedback_autofdo(&feedback, out);
	case FORMAT_LLVM:
		return feedback_llvm(&feedback, out);
	case FORMAT_BOLT:
		return feedback_bolt(&feedback, out);
	default:
		return lcov_write(b, &r->prefixes, out);
	}
}

static void add_output(struct job *job, const struct binary_profile *b)
{
	struct output output = { b->dso, b->build_id, { 0 } };
	const char *obstacle = obstacle_for(job->request, b);
	size_t findings = job->findings->list.len;

	check_binary(job, b);
	if (!obstacle && format_binary(job->request, b, &output.text)) {
		VEC_PUSH(job->outputs, output);
		return;
	}
	job->obstacle = obstacle ? obstacle : "no row lies in the code of the binary's file";
	if (job->wanted > 1 && job->findings->list.len == findings)
		tool_warn("no profile of %s: %s", b->dso, job->obstacle);
	buf_free(&output.text);
}

static int choose_binaries(struct job *job, struct error *err)
{
	const struct request *r = job->request;
	struct buf text = { 0 };

	VEC_EACH(name, &r->binaries) {
		bool found = false;

		VEC_EACH(b, &job->profile->binaries)
			found |= is_named(b, *name);
		if (found)
			continue;
		buf_printf(&text, "no row lies in a binary named %s", *name);
		stop(job, &FINDING_PROF_EMPTY, buf_string(&text), err);
		buf_free(&text);
		return -1;
	}
	VEC_EACH(b, &job->profile->binaries) {
		if (!request_wants(r, b))
			continue;
		job->wanted++;
		if (b->counts[COUNT_BLOCK].len && b->counts[COUNT_SAMPLE].len)
			return error_set(err,
					 "%s has both traced and sampled rows, whose counts cannot "
					 "be added: make a profile of each",
					 b->dso);
	}
	if (!job->wanted)
		return stop(job, &FINDING_PROF_EMPTY, "no flow or spe row lies in any binary", err);
	if (job->wanted > 1 && r->format != FORMAT_LCOV && !output_is_folder(r->output))
		return stop(job, &FINDING_PROF_MANY,
			    "rows lie in several binaries, and a profile is of one", err);
	return 0;
}

static void raise_partial_view(struct job *job)
{
	const char *effect = job->request->format == FORMAT_LCOV
				     ? "a count of 0 means not seen, rather than not run"
				     : "the counts are samples of what ran";
	uint64_t gaps = job->profile->gaps;

	if (gaps)
		findings_raise(job->findings, &FINDING_PARTIAL_PROFILE, NULL, 1, UNKNOWN,
			       "the trace has %" PRIu64 " gap%s, so %s", gaps, gaps > 1 ? "s" : "",
			       effect);
	else if (job->profile->losses || job->profile->filtered)
		findings_raise(job->findings, &FINDING_PARTIAL_PROFILE, NULL, 1, UNKNOWN,
			       "%s, so %s",
			       job->profile->losses ? "some trace was lost"
						    : "only part of the run was traced",
			       effect);
}

int profiles_write(const struct request *r, profile_outputs *outputs, struct error *err)
{
	struct buf *first = &outputs->at[0].text;

	if (output_is_folder(r->output))
		return output_to_folder(r->output, suffixes[r->format], outputs->at, outputs->len,
					err);
	for (size_t i = 1; i < outputs->len; i++)
		buf_add(first, outputs->at[i].text.at, outputs->at[i].text.len);
	return output_to_file(r->output, first, err);
}

int profiles_make(struct profile *p, const struct request *r, struct findings *findings,
		  profile_outputs *outputs, struct error *err)
{
	struct job job = { .profile = p, .request = r, .findings = findings, .outputs = outputs };

	profile_sort(p);
	if (choose_binaries(&job, err))
		return -1;
	VEC_EACH(b, &p->binaries)
		if (request_wants(r, b))
			add_output(&job, b);
	findings_announce(findings, FINDING_PROF_NO_LINES.code);
	findings_announce(findings, FINDING_PROF_NO_RELOCS.code);
	if (!outputs->len)
		return stop(&job, &FINDING_PROF_EMPTY, job.obstacle, err);
	raise_partial_view(&job);
	return 0;
}
