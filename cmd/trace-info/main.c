/* trace-info: what a capture holds, how much of it decodes, and why the rest does not. */
#include "examine.h"

#include "base/pool.h"
#include "tool/probe_options.h"
#include "tool/source.h"

#include <unistd.h>

static bool json, all, shown_any;
static int status;

static void print(struct buf *text)
{
	struct error err;

	if (tool_print(text, &err))
		status = tool_fail(&err);
	buf_free(text);
}

/* The report has the details, but a failure must also be told where scripts look for one. */
static void judge(struct capture_summary *d)
{
	bool nothing = d->sources.len && !capture_summary_total(d, "rows");

	d->findings.nothing_usable = nothing && !d->failure;
	const struct finding *fatal = stage_fatal_finding(&d->findings);

	if (fatal)
		tool_warn("%s: %s%s (%s)", d->path, nothing ? "nothing was decoded: " : "",
			  fatal->code, severity_name(fatal->severity));
	else if (d->failure)
		tool_fail(d->failure);
	else if (nothing)
		tool_warn("%s: nothing was decoded", d->path);
	else
		return;
	status = EXIT_FAILURE;
}

static void present(struct capture_summary *d)
{
	struct buf out = { 0 };

	findings_sort(&d->findings);
	advise(d);
	if (json) {
		show_json(&out, d);
	} else if (d->capture.count || d->findings.list.len) {
		buf_puts(&out, shown_any ? "\n" : "");
		show_text(&out, d, all);
		shown_any = true;
	}
	print(&out);
	judge(d);
}

static void print_kind(const char *path, enum capture_trace kind)
{
	struct buf out = { 0 };
	struct error err;

	if (kind == CAPTURE_ANY && capture_kind(path, &kind, NULL, &err))
		status = tool_fail(&err);
	else
		buf_printf(&out, "%s\n", capture_trace_name(kind));
	print(&out);
}

static void check_options(struct examine_options *o, bool spe, const struct string_list *cores,
			  const char *file)
{
	const struct splitter_options *split = &o->splitter;
	struct error err;

	if (splitter_options_check(split, file, &err) ||
	    unit_matcher_options_parse(&o->matcher, &err) ||
	    spe_options_add_cores(&o->spe, cores, &err))
		tool_usage_error("%s", err.text);
	if (spe && !split->raw)
		tool_usage_error("--spe is for a bare buffer, and needs --raw");
	if (split->raw)
		o->raw_trace = spe || cores->len ? CAPTURE_SPE : CAPTURE_CORESIGHT;
	o->spe.raw = split->raw;
	if (split->raw && o->raw_trace == CAPTURE_SPE &&
	    (*split->raw || split->skip != UNKNOWN || o->matcher.units.len || o->matcher.cpus.len))
		tool_usage_error(
			"a framing, --skip, --unit and --cpu are for CoreSight, not for SPE");
}

int main(int argc, char **argv)
{
	static struct examine_options o = {
		.splitter = { .skip = UNKNOWN, .summary = true },
		.cs = { .images = &opt_images, .summary = true },
		.spe = { .images = &opt_images, .summary = true },
	};
	static struct string_list cores;
	static struct probe_options probe;
	bool kind = false, spe = false;
	const struct opt opts[] = {
		OPT_FLAG(0, "json", &json, "write a line of JSON for each capture"),
		OPT_FLAG('a', "all", &all,
			 "list every source, binary and finding, and the registers"),
		OPT_FLAG(0, "kind", &kind, "only print coresight or spe"),
		OPT_OPTIONAL("raw", &o.splitter.raw, "FRAMING", "the input is a bare buffer"),
		OPT_U64(0, "skip", &o.splitter.skip, INT64_MAX, "as for cs-split"),
		OPT_FLAG(0, "spe", &spe, "the bare buffer holds SPE data"),
		OPT_LIST('u', "unit", &o.matcher.units, "[ID:]NAME[,REG=VALUE...]",
			 "as for cs-idmap"),
		OPT_LIST('c', "cpu", &o.matcher.cpus, "ID:CPU", "as for cs-idmap"),
		OPT_CHOICE(0, "hw-id", &o.matcher.layout, IDMAP_LAYOUT_NAMES, "as for cs-idmap"),
		OPT_CHOICE(0, "engine", &o.cs.engine, CS_ENGINE_NAMES, "as for cs-decode"),
		OPT_UINT('j', "jobs", &o.cs.workers, POOL_WORKERS_MAX, "as for cs-decode"),
		OPT_FLAG(0, "trust-time", &o.cs.trust_time, "as for cs-decode"),
		OPT_PROBE(&probe),
		OPT_LIST(0, "core", &cores, "[CPU:]NAME", "as for spe-decode"),
		OPT_IMAGES,
		OPT_END,
	};
	char **files = opt_parse(
		argc, argv, opts,
		"[file ...]\n"
		"Show what a capture holds, how much of it decodes, and why the rest does not.");
	struct error err;

	if (probe_parse(&o.cs.probe, &probe, &err))
		tool_usage_error("%s", err.text);
	check_options(&o, spe, &cores, *files);
	if (!kind && image_options_check(&opt_images, &err))
		return tool_fail(&err);
	if (!kind && !*files && isatty(STDIN_FILENO)) {
		tool_warn("name a capture, or pipe one in");
		return EXIT_FAILURE;
	}
	do {
		if (kind)
			print_kind(*files, o.raw_trace);
		else
			examine(*files, &o, present);
	} while (*files && *++files);
	return status;
}
