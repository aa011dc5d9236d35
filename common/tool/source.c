#include "tool/source.h"

#include "stream/account.h"

struct run {
	const struct source_tool *tool;
	struct stage *stage;
	struct capture_sink *sink; /* during a capture that has trace */
	bool began;		   /* the current capture has its section */
	bool failed;
};

static void open_section(void *arg, const struct capture_info *info)
{
	struct run *run = arg;

	writer_begin(run->stage->out);
	account_write_capture(run->stage->out, info);
	run->began = true;
}

static int on_begin(void *arg, const struct capture_info *info, struct error *err)
{
	struct run *run = arg;

	run->sink = run->tool->open(run->stage, info, err);
	open_section(run, info);
	return run->sink ? writer_status(run->stage->out, err) : -1;
}

static int on_sideband(void *arg, const struct sideband *s, struct error *err)
{
	struct capture_sink *sink = ((struct run *)arg)->sink;

	return sink->sideband(sink, s, err);
}

static int on_fragment(void *arg, const struct fragment *f, struct error *err)
{
	struct capture_sink *sink = ((struct run *)arg)->sink;

	return sink->fragment(sink, f, err);
}

static int on_hwid(void *arg, int32_t cpu, uint64_t value, uint64_t offset, struct error *err)
{
	struct writer *out = ((struct run *)arg)->stage->out;

	writer_row(out, "hwid");
	writer_set(out, "cpu", value_id(cpu));
	writer_set(out, "value", value_uint(value));
	writer_set(out, "offset", value_uint(offset));
	return writer_status(out, err);
}

/*
 * A reader stops at an error, yet the captures after a bad one must decode. So the section stays
 * open, and the first error goes on the last section and is printed then. Later ones are printed
 * here.
 */
static int on_end(void *arg, struct findings *findings, const struct error *failure,
		  struct error *err)
{
	struct run *run = arg;
	struct stage *stage = run->stage;

	if (!run->began)
		writer_begin(stage->out);
	if (run->sink && run->sink->finish(run->sink, findings, err) && !failure)
		failure = err;
	run->began = false;
	run->sink = NULL;

	stage->failure = failure;
	stage->findings = *findings;
	*findings = (struct findings){ 0 };
	if (run->tool->conclude) {
		run->tool->conclude(stage);
		return 0;
	}
	if (stage_conclude(stage, run->tool->findings, err))
		failure = err;
	if (failure && run->failed)
		tool_fail(failure);
	run->failed |= failure != NULL;
	return failure ? -1 : 0;
}

static void on_stall(void *arg)
{
	struct run *run = arg;

	if (run->sink && run->sink->flush)
		run->sink->flush(run->sink);
	writer_flush(run->stage->out);
}

int source_read(char **files, const struct source_tool *tool, struct stage *stage,
		struct error *err)
{
	static const struct capture_handler handler = {
		.begin = on_begin,
		.sideband = on_sideband,
		.hwid = on_hwid,
		.fragment = on_fragment,
		.end = on_end,
		.untraced = open_section,
		.stall = on_stall,
	};
	struct run run = { .tool = tool, .stage = stage };

	return capture_read(files, &tool->capture, &handler, &run, err);
}

int source_run(char **files, const struct source_tool *tool, void *arg)
{
	struct stage stage = { .arg = arg, .out = stage_open_output() };
	struct error err;

	prepare_heap();
	bool failed = (tool->start && tool->start(&err)) || source_read(files, tool, &stage, &err);

	return stage_exit(stage.out, failed ? &err : NULL);
}
