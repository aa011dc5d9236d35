/* cs-split: a capture becomes context records, and a chunk for each fragment and trace ID. */
#include "cs/splitter.h"
#include "tool/source.h"

static struct capture_sink *open_splitter(struct stage *stage, const struct capture_info *info,
					  struct error *err)
{
	(void)err;
	return splitter_new(stage->out, stage->arg, info);
}

int main(int argc, char **argv)
{
	struct source_tool tool = { .capture = { CAPTURE_CORESIGHT, .takes_pieces = true },
				    .findings = FINDINGS_QUIET,
				    .open = open_splitter };
	struct splitter_options options = { .skip = UNKNOWN };
	const struct opt opts[] = {
		OPT_OPTIONAL("raw", &options.raw, "FRAMING",
			     "read a bare buffer: none, frames, tpiu or dstream (default: detect)"),
		OPT_U64(0, "skip", &options.skip, INT64_MAX,
			"with --raw, the trace starts after N bytes (default: detect)"),
		OPT_FLAG(0, "summary", &options.summary,
			 "also count the bytes that are in no chunk"),
		OPT_ONE_OF_MANY(&tool),
		OPT_END,
	};
	char **files = opt_parse(argc, argv, opts,
				 "[FILE...]\n"
				 "Split a CoreSight capture into context and chunks of trace.");
	struct error err;

	if (splitter_options_check(&options, *files, &err))
		tool_usage_error("%s", err.text);
	tool.capture.raw = options.raw;
	return source_run(files, &tool, &options);
}
