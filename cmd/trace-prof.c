/* trace-prof: turn flow or spe rows into profiles for compilers, BOLT and lcov. */
#include "analysis/profile/flow.h"
#include "analysis/profile/partial.h"
#include "analysis/profile/samples.h"
#include "export/write_profiles.h"

#include "stream/context.h"
#include "tool/filter.h"
#include "tool/messages.h"

#include <limits.h>

struct prof {
	struct request request;
	struct image_options images;
	bool partial, merge;
	struct profile profile;
	struct profile_flow *flow; /* of the section at hand */
};

/* Whether the recorder was given an address filter, or the strobing preset. */
static bool asks_for_part(struct table *t, uint32_t row)
{
	struct value_items words = value_unnest(table_get(t, "command", row), &t->arena);

	for (size_t i = 0; i < words.count && !value_is(words.at[i], "--"); i++) {
		const char *word = value_to_string(words.at[i], &t->arena);

		if (word && (starts_with(word, "--filter") || streq(word, "--addr-filter") ||
			     (starts_with(word, "cs_etm/") && strstr(word, "autofdo"))))
			return true;
	}
	return false;
}

/* Notes the signs, in a capture or a finding, that the trace does not show all that ran. */
static void learn_view(struct profile *p, struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		p->losses |= value_is(table_get(t, "severity", row), "loss");
		p->filtered |=
			value_is_set(table_get(t, "snapshot_mode", row)) || asks_for_part(t, row);
	}
}

static int count_rows(struct prof *prof, struct table *t, struct error *err)
{
	bool flow = streq(t->type, "flow"), spe = streq(t->type, "spe");

	if (streq(t->type, "profile"))
		return prof->merge ? profile_read_rows(&prof->profile, t, err)
				   : error_set(err, "the input is a partial profile: give --merge");
	if (streq(t->type, "insn") || streq(t->type, "call") || streq(t->type, "packet"))
		return error_set(err,
				 "the input has %s rows, but a profile is made of the flow or "
				 "spe rows that a decoder writes without --packets",
				 t->type);
	if (prof->merge && (flow || spe))
		return error_set(err, "--merge reads partial profiles: put trace-prof --partial "
				      "before this stage");
	if (flow)
		profile_flow_add(prof->flow, t);
	if (spe)
		samples_add(&prof->profile, t);
	return 0;
}

static enum filter_verdict take_table(void *arg, struct table *t, struct writer *out,
				      struct error *err)
{
	struct prof *prof = arg;

	(void)out;
	if (streq(t->type, "map") || streq(t->type, "memory"))
		return !prof->partial && context_each_code(t, programs_learn,
							   prof->profile.programs, err)
			       ? FILTER_FAIL
			       : FILTER_PASS;
	if (streq(t->type, "capture") || streq(t->type, "finding")) {
		learn_view(&prof->profile, t);
		return FILTER_PASS;
	}
	return count_rows(prof, t, err) ? FILTER_FAIL : FILTER_DROP;
}

static void begin_section(void *arg)
{
	struct prof *prof = arg;

	programs_next_capture(prof->profile.programs);
	prof->profile.section++;
	prof->flow = profile_flow_new(&prof->profile);
}

static int end_section(void *arg, struct writer *out, bool failed, struct error *err)
{
	struct prof *prof = arg;
	struct profile *p = &prof->profile;

	(void)err;
	profile_flow_finish(prof->flow);
	if (prof->partial) {
		profile_write_rows(p, out);
		return 0;
	}
	/* Files that came with this capture can be opened only now. */
	VEC_EACH(b, &p->binaries)
		if (!failed && b->section == p->section && request_wants(&prof->request, b))
			profile_open(p, b);
	return 0;
}

static int finish(void *arg, struct writer *out, bool failed, struct error *err)
{
	struct prof *prof = arg;

	(void)out;
	if (!failed)
		return write_profiles(&prof->profile, &prof->request, err);
	tool_warn("no profile is written, as the input failed");
	return 0;
}

static void check_request(struct prof *prof, unsigned format, unsigned base)
{
	struct request *r = &prof->request;

	if (format == UINT_MAX && !prof->partial)
		tool_usage_error("choose a format with -f: autofdo, llvm, bolt or lcov");
	if (prof->partial)
		return;
	if (base != UINT_MAX && format >= FORMAT_BOLT)
		tool_usage_error("--base is for -f autofdo and -f llvm");
	if (r->unjoined && format == FORMAT_LCOV)
		tool_usage_error("--unjoined is not for -f lcov");
	if (r->prefixes.len && format != FORMAT_LCOV)
		tool_usage_error("--source-prefix is for -f lcov");
	if (r->output && !*r->output)
		tool_usage_error("-o needs a file or a folder");
	VEC_EACH(prefix, &r->prefixes)
		if (!strchr(*prefix, '='))
			tool_usage_error("--source-prefix takes OLD=NEW, not '%s'", *prefix);
	r->format = format;
	r->base = base != UINT_MAX ? base : format == FORMAT_AUTOFDO ? BASE_FILE : BASE_VADDR;
}

static char **read_options(struct prof *prof, int argc, char **argv)
{
	struct request *r = &prof->request;
	unsigned format = UINT_MAX, base = UINT_MAX;
	const struct opt opts[] = {
		OPT_CHOICE('f', "format", &format, "autofdo|llvm|bolt|lcov", "the kind of profile"),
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
		IMAGE_OPTIONS(&prof->images),
		OPT_END,
	};
	char **files =
		opt_parse(argc, argv, opts, "[file ...]",
			  "Turn flow or spe rows into profiles for compilers, BOLT and lcov.");

	check_request(prof, format, base);
	return files;
}

int main(int argc, char **argv)
{
	static struct prof prof;
	char **files = read_options(&prof, argc, argv);
	const struct filter filter = {
		.output = prof.partial ? FILTER_SECTIONS : FILTER_NO_STREAM,
		.needs_decoded = true,
		.table = take_table,
		.section_begin = begin_section,
		.section_end = end_section,
		.finish = prof.partial ? NULL : finish,
	};
	struct error err;

	prof.profile.programs = programs_new(&prof.images, &err);
	if (!prof.profile.programs)
		return tool_fail(&err);
	int status = filter_run(files, &filter, &prof);

	profile_clear(&prof.profile);
	programs_free(prof.profile.programs);
	return status;
}
