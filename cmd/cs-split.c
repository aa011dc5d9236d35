/* cs-split: a capture becomes context records, and a chunk for each fragment and trace ID. */
#include "cs/splitter.h"

#include "stream/context.h"
#include "stream/findings_io.h"
#include "tool/messages.h"
#include "tool/opt.h"

#include <unistd.h>

struct run {
	struct writer *out;
	struct splitter_options options;
	struct splitter *splitter; /* during a capture */
	bool summary;
	bool began; /* the capture in hand has its section */
	bool failed;
};

static void open_section(void *arg, const struct capture_info *info)
{
	struct run *run = arg;

	writer_begin(run->out);
	run->began = true;
	capture_write_info(run->out, info);
}

static int on_begin(void *arg, const struct capture_info *info, struct error *err)
{
	struct run *run = arg;

	run->splitter = splitter_new(run->out, &run->options, info);
	open_section(run, info);
	return writer_status(run->out, err);
}

static int on_sideband(void *arg, const struct sideband *s, struct error *err)
{
	struct run *run = arg;

	context_write(run->out, s);
	return writer_status(run->out, err);
}

static int on_hwid(void *arg, int32_t cpu, uint64_t value, uint64_t offset, struct error *err)
{
	struct run *run = arg;

	writer_row(run->out, "hwid");
	writer_set(run->out, "cpu", value_id(cpu));
	writer_set_hinted(run->out, "value", value_uint(value), HINT_HEX);
	writer_set(run->out, "offset", value_uint(offset));
	return writer_status(run->out, err);
}

static int on_fragment(void *arg, const struct fragment *f, struct error *err)
{
	return splitter_fragment(((struct run *)arg)->splitter, f, err);
}

/*
 * The section stays open. A reader stops at an error, so that goes on the last section, and the
 * captures after a bad one still decode.
 */
static int on_end(void *arg, struct findings *findings, const struct error *failure,
		  struct error *err)
{
	struct run *run = arg;

	if (run->splitter)
		splitter_report(run->splitter, findings);
	if (run->splitter && run->summary)
		splitter_summarise(run->splitter);
	if (!run->began)
		writer_begin(run->out);
	run->began = false;
	splitter_free(run->splitter);
	run->splitter = NULL;
	findings_write(run->out, findings);

	const struct finding *worst = findings_worst(findings);

	if (!failure && worst && worst->severity >= (tool_strict ? SEVERITY_LOSS : SEVERITY_STOP)) {
		finding_to_error(worst, err);
		failure = err;
	}
	if (failure && run->failed)
		tool_fail(failure);
	run->failed |= failure != NULL;
	return failure == err ? -1 : 0;
}

static void on_stall(void *arg)
{
	writer_flush(((struct run *)arg)->out);
}

int main(int argc, char **argv)
{
	struct run run = { .options.skip = UNKNOWN };
	const char *raw = NULL;
	const struct opt opts[] = {
		OPT_OPTIONAL("raw", &raw, "FRAMING",
			     "read a bare buffer: none, frames, tpiu or dstream (default: detect)"),
		OPT_U64(0, "skip", &run.options.skip, INT64_MAX,
			"with --raw, the trace starts after N bytes (default: detect)"),
		OPT_FLAG(0, "summary", &run.summary,
			 "also count the bytes that are in no chunk, for trace-info"),
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts, "[FILE...]",
				 "Split a CoreSight capture into context and chunks of trace.");
	enum framing framing;

	if (raw && *raw && !framing_named(raw, &framing))
		tool_usage_error("--raw takes none, frames, tpiu or dstream, not '%s'", raw);
	if (!raw && run.options.skip != UNKNOWN)
		tool_usage_error("--skip needs --raw");
	if (raw && !*raw && *files && framing_named(*files, &framing) && access(*files, F_OK))
		tool_usage_error("there is no file '%s'; for the framing, write --raw=%s", *files,
				 *files);
	run.options.framing = raw && *raw ? raw : NULL;

	const struct capture_options options = { .wanted = CAPTURE_CORESIGHT, .raw = raw };
	const struct capture_handler handler = {
		.begin = on_begin,
		.sideband = on_sideband,
		.hwid = on_hwid,
		.fragment = on_fragment,
		.end = on_end,
		.untraced = open_section,
		.stall = on_stall,
	};
	struct error err;

	run.out = writer_open();
	bool failed = capture_read(files, &options, &handler, &run, &err);

	return writer_close(run.out, failed ? &err : NULL);
}
