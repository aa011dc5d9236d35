/* trace-info: what a capture holds, how much of it decodes, and why the rest does not. */
#include "base/file.h"
#include "capture/capture.h"
#include "image/options.h"
#include "pipeline.h"
#include "stream/findings_io.h"
#include "stream/reader.h"
#include "subject.h"
#include "tool/messages.h"

#include <stdio.h>
#include <unistd.h>

static struct settings {
	bool json, all, kind, spe, trust_time;
	const char *raw, *skip, *hw_id, *engine, *jobs;
	struct opt_list units, cpus, cores;
	struct image_options images;
} settings;

struct run {
	const struct subject *subject;

	/*
	 * An archive may hold both kinds of trace. The second pipeline gets what the first refused.
	 */
	bool second;
	VEC(bool) refused; /* for each section */
	size_t sections, refusals;

	unsigned shown;
	int status;
};

static void fail(struct run *run, const struct error *err)
{
	tool_warn("%s", err->text);
	run->status = MAX(run->status, EXIT_FAILURE);
}

static void pass(word_list *words, const char *option, const char *value)
{
	if (!value)
		return;
	VEC_PUSH(words, option);
	VEC_PUSH(words, value);
}

static void pass_all(word_list *words, const char *option, const struct opt_list *values)
{
	VEC_EACH(value, values)
		pass(words, option, *value);
}

static void add_decoder(word_list *words, const char *tool)
{
	const struct image_options *images = &settings.images;

	pass(words, tool, "--summary");
	pass(words, "--symfs", images->symfs);
	pass_all(words, "--symdir", &images->symdirs);
	pass_all(words, "--image", &images->images);
	pass(words, "--kcore", images->kcore);
	if (images->any_build_id)
		VEC_PUSH(words, "--ignore-build-id");
}

static void plan(struct pipeline *p, enum capture_trace kind, const char *raw_option,
		 const char *path)
{
	word_list *first = &p->stages[0];

	if (kind == CAPTURE_SPE) {
		p->count = 1;
		add_decoder(first, "spe-decode");
		pass_all(first, "--core", &settings.cores);
	} else {
		p->count = 3;
		pass(first, "cs-split", "--summary");
		pass(first, "--skip", settings.skip);
		VEC_PUSH(&p->stages[1], "cs-idmap");
		pass_all(&p->stages[1], "--unit", &settings.units);
		pass(&p->stages[1], "--hw-id", settings.hw_id);
		pass_all(&p->stages[1], "--cpu", &settings.cpus);
		add_decoder(&p->stages[2], "cs-decode");
		pass(&p->stages[2], "--engine", settings.engine);
		pass(&p->stages[2], "--jobs", settings.jobs);
		if (settings.trust_time)
			VEC_PUSH(&p->stages[2], "--trust-time");
	}
	if (raw_option)
		VEC_PUSH(first, raw_option);
	pass(first, "--", path);
}

/* The report has the details, but a failure must also be told where scripts look for one. */
static void judge(struct run *run, struct capture_summary *d)
{
	const struct finding *worst = findings_worst(&d->findings);
	bool nothing = d->sources.len && !capture_summary_total(d, "rows");
	enum severity fatal = tool_strict ? SEVERITY_LOSS : SEVERITY_STOP;
	struct error err;

	if (worst && (worst->severity >= fatal || (nothing && !d->failure)))
		error_set(&err, "%s: %s%s (%s)", d->path, nothing ? "nothing was decoded: " : "",
			  worst->code, severity_name(worst->severity));
	else if (d->failure)
		error_set(&err, "%s", d->failure);
	else if (nothing)
		error_set(&err, "%s: nothing was decoded", d->path);
	else
		return;
	fail(run, &err);
}

static void present(struct run *run, struct capture_summary *d)
{
	struct buf out = { 0 };
	struct error err;

	d->path = run->subject->name;
	findings_sort(&d->findings);
	advise(d);
	if (settings.json) {
		show_json(&out, d);
	} else if (d->capture.count || d->findings.list.len) {
		buf_puts(&out, run->shown++ ? "\n" : "");
		show_text(&out, d, settings.all);
	}
	if (file_write(STDOUT_FILENO, out.at, out.len)) {
		error_errno(&err, "cannot write to standard output");
		fail(run, &err);
	}
	buf_free(&out);
	judge(run, d);
}

static void close_dossier(struct run *run, struct capture_summary *d)
{
	size_t section = run->sections++;

	if (!run->second) {
		VEC_PUSH(&run->refused, findings_find(&d->findings, "other-trace") != NULL);
		run->refusals += run->refused.at[section];
	}
	if (run->second == (section >= run->refused.len || run->refused.at[section]))
		present(run, d);
	capture_summary_free(d);
}

/* Presents each capture that ends well. If the stream fails, `d` holds the rest. */
static int read_stream(struct run *run, struct input *in, struct capture_summary *d,
		       struct error *err)
{
	struct reader reader = { .in = in };
	struct table *t = table_new();
	enum read_event event;

	while ((event = reader_next(&reader, t, err)) > READ_DONE) {
		if (event == READ_TABLE)
			capture_summary_add(d, t);
		else if (event == READ_END)
			close_dossier(run, d);
	}
	table_free(t);
	return event == READ_FAILED ? -1 : 0;
}

static void examine_as(struct run *run, enum capture_trace kind)
{
	char *framed = settings.raw && *settings.raw ? xasprintf("--raw=%s", settings.raw) : NULL;
	struct pipeline pipeline = { 0 };
	struct capture_summary summary = { 0 };
	struct error err, outside;

	plan(&pipeline, kind, framed ? framed : settings.raw ? "--raw" : NULL, run->subject->path);
	subject_rewind(run->subject);
	run->sections = 0;
	bool failed = pipeline_start(&pipeline, STDIN_FILENO, &err) ||
		      read_stream(run, pipeline.output, &summary, &err);
	int status = pipeline_finish(&pipeline, &outside);

	free(framed);
	if (status == EXIT_USAGE) {
		fail(run, &outside);
		run->status = EXIT_USAGE;
	} else if (status || failed) {
		bool for_the_other = !status && strstr(err.text, "other-trace");

		summary.failure = status ? outside.text : for_the_other ? NULL : err.text;
		close_dossier(run, &summary);
	}
	capture_summary_free(&summary);
}

static int kind_of(const char *path, enum capture_trace *kind, struct error *err)
{
	if (!settings.raw)
		return capture_kind(path, kind, err);
	*kind = settings.spe || settings.cores.len ? CAPTURE_SPE : CAPTURE_CORESIGHT;
	return 0;
}

static void examine(struct run *run, const char *path)
{
	struct subject subject;
	enum capture_trace kind;
	struct error err;

	if (subject_open(&subject, path, &err)) {
		fail(run, &err);
		return;
	}
	/* For a file of neither kind, the pipeline says what it is. */
	if (kind_of(subject.path, &kind, &err))
		kind = CAPTURE_CORESIGHT;
	*run = (struct run){ .subject = &subject, .shown = run->shown, .status = run->status };
	examine_as(run, kind);
	run->second = true;
	if (run->refusals)
		examine_as(run, kind == CAPTURE_SPE ? CAPTURE_CORESIGHT : CAPTURE_SPE);
	VEC_FREE(&run->refused);
	run->subject = NULL;
}

static void print_kind(struct run *run, const char *path)
{
	enum capture_trace kind;
	struct error err;

	if (kind_of(path, &kind, &err)) {
		fail(run, &err);
	} else if (puts(capture_trace_name(kind)) < 0 || fflush(stdout)) {
		error_errno(&err, "cannot write to standard output");
		fail(run, &err);
	}
}

int main(int argc, char **argv)
{
	struct settings *s = &settings;
	const struct opt opts[] = {
		OPT_FLAG(0, "json", &s->json, "write a line of JSON for each capture"),
		OPT_FLAG('a', "all", &s->all,
			 "list every source, binary and finding, and the registers"),
		OPT_FLAG(0, "kind", &s->kind, "only print coresight or spe"),
		OPT_OPTIONAL("raw", &s->raw, "FRAMING", "the input is a bare buffer"),
		OPT_STRING(0, "skip", &s->skip, "N", "as for cs-split"),
		OPT_FLAG(0, "spe", &s->spe, "the bare buffer holds SPE data"),
		OPT_LIST('u', "unit", &s->units, "[ID:]NAME[,REG=VALUE...]", "as for cs-idmap"),
		OPT_LIST('c', "cpu", &s->cpus, "ID:CPU", "as for cs-idmap"),
		OPT_STRING(0, "hw-id", &s->hw_id, "LAYOUT", "as for cs-idmap"),
		OPT_STRING(0, "engine", &s->engine, "NAME", "as for cs-decode"),
		OPT_STRING('j', "jobs", &s->jobs, "N", "as for cs-decode"),
		OPT_FLAG(0, "trust-time", &s->trust_time, "as for cs-decode"),
		OPT_LIST(0, "core", &s->cores, "[CPU:]NAME", "as for spe-decode"),
		IMAGE_OPTIONS(&s->images),
		OPT_END,
	};
	char **files = opt_parse(
		argc, argv, opts, "[file ...]",
		"Show what a capture holds, how much of it decodes, and why the rest does not.");
	struct run run = { 0 };

	if (s->spe && !s->raw)
		tool_usage_error("--spe is for a bare buffer, and needs --raw");
	do {
		if (s->kind)
			print_kind(&run, *files);
		else
			examine(&run, *files);
	} while (run.status != EXIT_USAGE && *files && *++files);
	return run.status;
}
