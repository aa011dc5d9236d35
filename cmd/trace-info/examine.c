/*
 * Writers stand in for the pipes, and hand each table straight to the next stage:
 *
 *   CoreSight: splitter -> to_matcher -> to_decoder -> to_summary
 *   SPE:       decoder  -> to_matcher ---------------> to_summary
 */
#include "examine.h"

#include "stream/account.h"
#include "tool/source.h"

struct run {
	const char *path;
	const struct examine_options *options;
	void (*present)(struct capture_summary *summary);
	struct writer *to_matcher, *to_decoder, *to_summary;
	struct unit_matcher *matcher; /* during a CoreSight capture */
	struct capture_decoder *decoder;
	struct capture_summary summary;
};

static int match(void *arg, struct table *t, struct error *err)
{
	struct run *run = arg;

	if (!run->matcher) {
		writer_table(run->to_summary, t);
		return 0;
	}
	return unit_matcher_table(run->matcher, t, run->to_decoder, err) ||
			       writer_status(run->to_decoder, err)
		       ? -1
		       : 0;
}

static int decode(void *arg, struct table *t, struct error *err)
{
	return capture_decoder_table(((struct run *)arg)->decoder, t, err);
}

static int summarise(void *arg, struct table *t, struct error *err)
{
	(void)err;
	capture_summary_add(arg, t);
	return 0;
}

/* A writer's failure sticks, so each capture gets new ones. */
static void connect_stages(struct run *run, struct stage *stage)
{
	writer_free(run->to_matcher);
	writer_free(run->to_decoder);
	stage->out = run->to_matcher = writer_to_tables(match, run);
	run->to_decoder = writer_to_tables(decode, run);
}

static struct capture_sink *open_sink(struct stage *stage, const struct capture_info *info,
				      struct error *err)
{
	struct run *run = stage->arg;

	if (info->trace == CAPTURE_SPE)
		return spe_decoder_new(stage->out, &run->options->spe, info, err);
	run->matcher = unit_matcher_new(&run->options->matcher, &run->summary.findings);
	return splitter_new(stage->out, &run->options->splitter, info);
}

static void conclude(struct stage *stage)
{
	struct run *run = stage->arg;
	struct capture_summary *summary = &run->summary;
	struct error unwritten, undecoded;

	findings_write(stage->out, &stage->findings);
	findings_free(&stage->findings);
	writer_flush(stage->out);
	summary->failure = stage->failure;
	if (!summary->failure && writer_status(stage->out, &unwritten))
		summary->failure = &unwritten;
	if (run->matcher)
		unit_matcher_finish(run->matcher);
	run->matcher = NULL;

	const struct finding *worst = findings_worst(&summary->findings);
	bool incomplete = summary->failure || (worst && worst->severity == SEVERITY_STOP);

	if (capture_decoder_finish(run->decoder, incomplete, &summary->findings, &undecoded) &&
	    !summary->failure)
		summary->failure = &undecoded;
	writer_flush(run->to_summary);
	summary->path = run->path ? run->path : "standard input";
	run->present(summary);
	capture_summary_free(summary);
	connect_stages(run, stage);
}

void examine(char *path, const struct examine_options *options,
	     void (*present)(struct capture_summary *summary))
{
	const struct source_tool tool = {
		.capture = { .wanted = options->raw_trace, .raw = options->splitter.raw },
		.open = open_sink,
		.conclude = conclude,
	};
	struct run run = { path && !streq(path, "-") ? path : NULL, options, .present = present };
	struct stage stage = { .arg = &run };
	struct error presented;

	run.to_summary = writer_to_tables(summarise, &run.summary);
	run.decoder = capture_decoder_new(&options->cs, run.to_summary);
	connect_stages(&run, &stage);
	source_read((char *[]){ path, NULL }, &tool, &stage, &presented);
	capture_decoder_free(run.decoder);
	writer_free(run.to_matcher);
	writer_free(run.to_decoder);
	writer_free(run.to_summary);
}
