/* cs-decode: chunks of CoreSight trace to flow rows, or to packet rows. */
#include "base/pool.h"
#include "cs/capture_decoder.h"
#include "tool/filter.h"
#include "tool/probe_options.h"

static struct cs_options options = { .images = &opt_images };
static struct capture_decoder *decoder;

static int start(struct stage *stage, struct error *err)
{
	decoder = capture_decoder_new(&options, stage->out);
	return image_options_check(&opt_images, err);
}

static enum filter_verdict take_table(struct stage *stage, struct table *t, struct error *err)
{
	(void)stage;
	return capture_decoder_table(decoder, t, err) ? FILTER_FAIL : FILTER_DROP;
}

static int end_capture(struct stage *stage, struct error *err)
{
	return capture_decoder_finish(decoder, stage->failure, &stage->findings, err);
}

static void stall(struct stage *stage)
{
	(void)stage;
	capture_decoder_flush(decoder);
}

static int check_skips(struct stage *stage, struct error *err)
{
	(void)stage;
	return capture_decoder_check_skips(decoder, err);
}

static void take_count_option(const char *kept)
{
	options.counts = true;
	for (size_t len; *kept; kept += len + (kept[len] == ',')) {
		len = strcspn(kept, ",");
		if (len == strlen("thread") && starts_with(kept, "thread"))
			options.keeps_threads = true;
		else if (len == strlen("path") && starts_with(kept, "path"))
			options.keeps_paths = true;
		else
			tool_usage_error("--count can keep thread and path, not '%.*s'", (int)len,
					 kept);
	}
	if (options.packets || options.summary)
		tool_usage_error("--count is not for --packets or --summary");
}

int main(int argc, char **argv)
{
	static struct probe_options probe;
	const char *count = NULL;
	struct error err;
	const struct opt opts[] = {
		OPT_OPTIONAL("count", &count, "thread,path",
			     "write each distinct range once, with how many times it ran"),
		OPT_FLAG(0, "for-stacks", &options.for_stacks,
			 "leave out what cs-calls can do without"),
		OPT_U64(0, "skip-before", &options.skip_before, INT64_MAX,
			"do not decode chunks that end before this time, in nanoseconds"),
		OPT_FLAG(0, "packets", &options.packets, "list the packets, which needs no code"),
		OPT_FLAG(0, "summary", &options.summary,
			 "write only an account of each source and binary"),
		OPT_FLAG(0, "account", &options.account,
			 "write the rows of --summary too, after the others"),
		OPT_CHOICE(0, "engine", &options.engine, CS_ENGINE_NAMES,
			   "the decoder for ETMv4 and ETE"),
		OPT_UINT('j', "jobs", &options.workers, POOL_WORKERS_MAX,
			 "worker threads (default: all CPUs but one, up to 4, or 16 with --count)"),
		OPT_FLAG(0, "trust-time", &options.trust_time,
			 "take timestamps to be on the kernel's counter"),
		OPT_FLAG(0, "no-instructions", &options.skips_instructions,
			 "decode only ITM and STM, which needs no code"),
		OPT_PROBE(&probe),
		OPT_IMAGES,
		OPT_END,
	};
	char **files =
		opt_parse(argc, argv, opts,
			  "[file ...]\n"
			  "Decode CoreSight chunks into the ranges of instructions that ran.");

	if (probe_parse(&options.probe, &probe, &err))
		tool_usage_error("%s", err.text);
	if (count)
		take_count_option(count);
	const struct filter filter = {
		.findings = options.summary ? FINDINGS_SUMMARY : FINDINGS_ALL,
		.takes = ROWS_CHUNK,
		.commit = check_skips,
		.refuses_alone = ROWS_FLOW | ROWS_SPE,
		.start = start,
		.table = take_table,
		.section_end = end_capture,
		.stall = stall,
	};
	int status = filter_loop(files, &filter, NULL);

	capture_decoder_free(decoder);
	return status;
}
