/* trace-prof: turn flow or spe rows into profiles for compilers, BOLT and lcov. */
#include "analysis/profile/flow.h"
#include "analysis/profile/partial.h"
#include "analysis/profile/samples.h"
#include "export/write_profiles.h"

#include "tool/filter.h"

#include <limits.h>

struct prof {
	struct request request;
	bool partial, merge;
	struct profile profile;
	profile_outputs outputs;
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
		return profile_read_rows(&prof->profile, t, err);
	if (flow)
		profile_flow_add(prof->flow, t);
	if (spe)
		samples_add(&prof->profile, t);
	return 0;
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	struct prof *prof = stage->arg;

	if (streq(t->type, "map") || streq(t->type, "memory"))
		return FILTER_PASS;
	if (streq(t->type, "capture") || streq(t->type, "finding")) {
		learn_view(&prof->profile, t);
		return FILTER_PASS;
	}
	return count_rows(prof, t, err) ? FILTER_FAIL : FILTER_DROP;
}

static void begin_section(struct stage *stage)
{
	struct prof *prof = stage->arg;

	prof->profile.programs = stage->programs;
	prof->profile.section++;
	prof->flow = profile_flow_new(&prof->profile);
}

static int end_section(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;
	struct profile *p = &prof->profile;

	(void)err;
	profile_flow_finish(prof->flow);
	if (prof->partial) {
		profile_write_rows(p, stage->out);
		return 0;
	}
	/* Files that came with this capture can be opened only now. */
	VEC_EACH(b, &p->binaries)
		if (!stage->failure && b->section == p->section && request_wants(&prof->request, b))
			profile_open(p, b);
	return 0;
}

static int finish(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;

	if (!stage->failure)
		return profiles_make(&prof->profile, &prof->request, &stage->findings,
				     &prof->outputs, err);
	if (tool_tells_of(stage->failure))
		tool_warn("no profile is written, as the input failed");
	return 0;
}

static int commit(struct stage *stage, struct error *err)
{
	struct prof *prof = stage->arg;

	if (tool_strict && (prof->profile.gaps || prof->profile.losses))
		return error_set(err,
				 "the profile would be incomplete, which --strict makes a failure");
	return profiles_write(&prof->request, &prof->outputs, err);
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
		OPT_IMAGES,
		OPT_END,
	};
	char **files =
		opt_parse(argc, argv, opts,
			  "[file ...]\n"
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
		.code = &filter_programs,
		.takes = prof.merge ? ROWS_PROFILE : ROWS_FLOW | ROWS_SPE,
		.refuses = ROWS_CHUNK | ROWS_INSN | ROWS_CALL | ROWS_PACKET |
			   (prof.merge ? ROWS_FLOW | ROWS_SPE : ROWS_PROFILE),
		.table = take_table,
		.section_begin = begin_section,
		.section_end = end_section,
		.finish = finish,
		.commit = prof.partial ? NULL : commit,
	};
	int status = filter_loop(files, &filter, &prof);

	profile_clear(&prof.profile);
	VEC_EACH(output, &prof.outputs)
		buf_free(&output->text);
	VEC_FREE(&prof.outputs);
	return status;
}
