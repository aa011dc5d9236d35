/* The command line. */
#ifndef ARMTRACE_OPTIONS_H
#define ARMTRACE_OPTIONS_H
#include "narrowing.h"
#include "pipeline.h"

#include "capture/capture.h"
#include "stream/kind.h"

/* Options come in groups, which go to the same stages or are for the same recipes. */
enum option_group {
	/* Only for the recipes whose rows name them. */
	OPTIONS_COUNT,
	OPTIONS_BY,
	OPTIONS_NARROWING,
	OPTIONS_WEIGHT,
	OPTIONS_CALLS,
	OPTIONS_SOURCE,
	OPTIONS_INLINES,
	OPTIONS_PROFILE,
	OPTIONS_JOBS,
	OPTIONS_SHARDS,

	/* For all recipes. */
	OPTIONS_GENERAL,
	OPTIONS_IMAGES,
	OPTIONS_RAW,
	OPTIONS_UNITS,
	OPTIONS_ENGINE,
	OPTIONS_PROBE,
	OPTIONS_CORES,
	OPTIONS_KIND,
	OPTION_GROUPS
};

enum { SHARDS_MAX = 1 << 16 };

/* What was not given is NULL or 0. The image options are also in opt_images. */
struct request {
	const struct recipe *recipe;
	enum capture_trace kind;
	enum stream_kind stored[2]; /* of the files, or of each of a pair */
	const char *function;	    /* the FUNC operand */
	struct words files;
	bool is_snapshot;	    /* of a debugger */
	bool may_lack_instructions; /* and the recipe is then to fail */
	bool has_only_pc_samples;
	bool dry_run, no_pager;
	const char *format, *output, *by, *raw, *engine, *hosts, *resume, *weight, *source;
	struct narrowing narrowing;
	unsigned count, jobs, shards;

	struct words given[OPTION_GROUPS]; /* each group's options, as words for a stage */
	struct words typed;		   /* all options, as they were typed */
	const char *tools;		   /* the folder of this program */
	bool tools_were_in_path;
};

/*
 * Both exit on bad usage. The first leaves `recipe` NULL only for --data-dir. The second is for
 * when the kind of trace is known.
 */
void options_parse(struct request *r, int argc, char **argv);
void options_check_kind(const struct request *r);
#endif
