/* trace-prof: turn flow or spe rows into profiles for compilers, BOLT, lcov and pprof. */
#include "analysis/names/names.h"
#include "capture/output_guard.h"
#include "export/pprof_spe.h"
#include "export/profiles.h"
#include "tool/filter.h"

#include <limits.h>

enum { BINARIES_LISTED = 20 };

struct prof {
	struct profile_request request;
	bool partial, merge;
	VEC(char *) inputs;
	struct profile *profile; /* of all input; with --partial, of the current section */
	struct pprof_spe *pprof; /* for that format, in place of `profile` */
	struct profile_texts texts;
};

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct prof *prof = stage->arg;

	if (profile_add(prof->profile, t, err))
		return FILTER_FAIL;
	/* These are what --merge needs to find the binaries, and to tell of a partial view. */
	bool passes = streq(t->type, "map") || streq(t->type, "memory") ||
		      streq(t->type, "evidence") || streq(t->type, "capture") ||
		      streq(t->type, "finding");

	return passes ? FILTER_PASS : FILTER_DROP;
}

static int start(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;

	(void)err;
	prof->profile =
		profile_new(prof->partial ? NULL : stage->programs, &prof->request.binaries);
	return 0;
}

static int end_section(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;

	if (prof->partial) {
		profile_write_rows(profile_finish(prof->profile), stage->out);
		profile_free(prof->profile);
		return start(stage, err);
	}
	if (!stage->failure)
		profile_end_section(prof->profile);
	return 0;
}

static int most_rows_first(const void *left, const void *right)
{
	const struct profile_binary *a = *(void *const *)left, *b = *(void *const *)right;

	return a->rows != b->rows ? COMPARE(b->rows, a->rows) : COMPARE(a, b);
}

static void list_binaries(const struct profile_totals *totals)
{
	VEC(const void *) list = { 0 };

	VEC_EACH(b, &totals->binaries)
		VEC_PUSH(&list, b);
	VEC_SORT(&list, most_rows_first);
	if (list.len)
		tool_warn("these binaries have rows:");
	for (size_t i = 0; i < MIN(list.len, BINARIES_LISTED); i++) {
		const struct profile_binary *b = list.at[i];

		tool_note("%12" PRIu64 "  %-40s  %s", b->rows,
			  b->build_id ? b->build_id : "(no build ID)", b->dso);
	}
	if (list.len > BINARIES_LISTED)
		tool_note("and %zu more", list.len - BINARIES_LISTED);
	VEC_FREE(&list);
}

static int finish(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;

	if (stage->failure) {
		if (tool_tells_of(stage->failure))
			tool_warn("no profile is written, as the input failed");
		return 0;
	}
	const struct profile_totals *totals = profile_finish(prof->profile);
	int status = profiles_make(totals, &prof->request, &stage->findings, &prof->texts, err);

	/* If all were skipped, the failure says why. */
	VEC_EACH(message, &prof->texts.skipped)
		if (!status)
			tool_warn("%s", *message);
	if (status && *err->finding)
		list_binaries(totals);
	return status;
}

static int commit(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;
	struct buf list = { 0 };
	bool failed =
		profiles_write(&prof->request, &prof->texts, &list, err) || tool_print(&list, err);

	buf_free(&list);
	return failed ? -1 : 0;
}

/* pprof wants threads and latencies, which the counts lack, so it reads the rows itself. */

static int start_pprof(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;

	(void)err;
	VEC_PUSH(&prof->texts.made, (struct profile_text){ 0 });
	prof->pprof = pprof_spe_new(stage->programs, &prof->texts.made.at->text);
	return 0;
}

static enum filter_verdict take_samples(struct stage *stage, struct table *t, struct error *err)
{
	if (streq(t->type, "flow"))
		return error_set(err, "-f pprof is for SPE samples here: "
				      "give CoreSight trace to cs-calls -f pprof");
	pprof_spe_add(((struct prof *)stage->arg)->pprof, t);
	return FILTER_DROP;
}

static int finish_pprof(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;
	bool has_samples = prof->pprof && pprof_spe_close(prof->pprof);
	/* Samples need a binary only for their names, so one that is missing is no loss. */
	struct names *names = names_new(stage->programs, &(struct names_options){ 0 });

	names_report(names, stage->failure ? NULL : &stage->findings);
	names_free(names);
	return has_samples || stage->failure ? 0 : error_set(err, "the input has no spe rows");
}

static const struct filter pprof_filter = {
	.output = FILTER_NO_STREAM,
	.code = &filter_programs,
	.takes = ROWS_SPE,
	.refuses = ROWS_CHUNK | ROWS_INSN | ROWS_CALL | ROWS_PACKET,
	.refuses_alone = ROWS_STAT | ROWS_STACK | ROWS_PARTIAL | ROWS_PROFILE,
	.start = start_pprof,
	.table = take_samples,
	.finish = finish_pprof,
	.commit = commit,
};

static void check_pprof(const struct prof *prof)
{
	const struct profile_request *r = &prof->request;

	if (prof->merge)
		tool_usage_error(
			"--merge is not for -f pprof: pprof merges the files that it is given");
	if (r->binaries.len || profiles_go_to_folder(r))
		tool_usage_error(
			"-f pprof puts all binaries in one file, so it takes no -b or folder");
	tool_refuse_terminal(r->output, "a binary profile");
}

static void check_format(struct profile_request *r, unsigned base)
{
	const struct profile_format *format = r->format;

	if (base != UINT_MAX && !format->takes_base)
		tool_usage_error("--base is not for -f %s", format->name);
	if (r->unjoined && !format->takes_unjoined)
		tool_usage_error("--unjoined is not for -f %s", format->name);
	if (r->prefixes.len && !format->takes_prefixes)
		tool_usage_error("--source-prefix is not for -f %s", format->name);
	VEC_EACH(prefix, &r->prefixes)
		if (!strchr(*prefix, '='))
			tool_usage_error("--source-prefix takes OLD=NEW, not '%s'", *prefix);
	r->base = base == UINT_MAX ? format->base : base;
}

/* Refuses a bad -o before any work is done. */
static void check_output(struct prof *prof, char **files)
{
	struct profile_request *r = &prof->request;
	struct error err;

	do
		VEC_PUSH(&prof->inputs, *files ? *files++ : (char *)"-");
	while (*files);
	VEC_EACH(image, &opt_images.images)
		VEC_PUSH(&prof->inputs, (char *)*image);
	VEC_PUSH(&prof->inputs, NULL);
	r->inputs = prof->inputs.at;
	if (r->output && !*r->output)
		tool_usage_error("-o needs a file or a folder");
	if (output_guard(r->output, r->inputs, &err))
		tool_usage_error("%s", err.text);
}

static char **read_options(struct prof *prof, int argc, char **argv)
{
	struct profile_request *r = &prof->request;
	unsigned format = UINT_MAX, base = UINT_MAX;
	struct buf formats = { 0 };

	for (size_t i = 0; profile_formats[i]; i++)
		buf_printf(&formats, "%s%s", i ? "|" : "", profile_formats[i]->name);
	const struct opt opts[] = {
		OPT_CHOICE('f', "format", &format, buf_string(&formats), "the kind of profile"),
		OPT_STRING('o', "output", &r->output, "FILE|DIR/",
			   "write here; a folder gets a file for each binary"),
		OPT_LIST('b', "binary", &r->binaries, "NAME",
			 "profile this binary: a path, its last part or a build ID"),
		OPT_CHOICE(0, "base", &base, "file|load|text|vaddr", "what addresses count from"),
		OPT_FLAG(0, "unjoined", &r->unjoined, "end a range at every branch, taken or not"),
		OPT_LIST(0, "source-prefix", &r->prefixes, "OLD=NEW",
			 "rewrite the start of source paths"),
		OPT_FLAG(0, "partial", &prof->partial, "write the counts as a stream, for --merge"),
		OPT_FLAG(0, "merge", &prof->merge, "read such streams"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(
		argc, argv, opts,
		"[file ...]\n"
		"Turn flow or spe rows into profiles for compilers, BOLT, lcov and pprof.");

	if (!prof->partial) {
		if (format == UINT_MAX)
			tool_usage_error("choose a format with -f %s", formats.at);
		r->format = profile_formats[format];
		check_format(r, base);
		check_output(prof, files);
		if (r->format->is_pprof)
			check_pprof(prof);
	}
	buf_free(&formats);
	return files;
}

int main(int argc, char **argv)
{
	static struct prof prof;
	char **files = read_options(&prof, argc, argv);
	const struct filter filter = {
		.output = prof.partial ? FILTER_SECTIONS : FILTER_NO_STREAM,
		.code = &filter_programs,
		.takes = prof.merge ? ROWS_PROFILE : ROWS_FLOW | ROWS_SPE,
		.refuses = ROWS_CHUNK | ROWS_INSN | ROWS_CALL | ROWS_PACKET |
			   (prof.merge ? ROWS_FLOW | ROWS_SPE : ROWS_PROFILE),
		.refuses_alone = ROWS_STAT | ROWS_STACK | ROWS_PARTIAL,
		.drops_suspect = ROWS_FLOW,
		.partial = prof.partial,
		.merge = prof.merge,
		.start = start,
		.table = take_table,
		.section_end = end_section,
		.finish = finish,
		.commit = prof.partial ? NULL : commit,
	};

	bool is_pprof = !prof.partial && prof.request.format->is_pprof;
	int status = filter_loop(files, is_pprof ? &pprof_filter : &filter, &prof);

	profile_texts_free(&prof.texts);
	profile_free(prof.profile);
	return status;
}
