/* Decodes captures as a pipeline would, but in this process, and keeps only their summaries. */
#ifndef TRACE_INFO_EXAMINE_H
#define TRACE_INFO_EXAMINE_H
#include "capture_summary.h"

#include "cs/capture_decoder.h"
#include "cs/splitter.h"
#include "cs/unit_matcher.h"
#include "spe/decoder.h"

struct examine_options {
	enum capture_trace raw_trace; /* what a bare buffer holds; else CAPTURE_ANY */
	struct splitter_options splitter;
	struct unit_matcher_options matcher;
	struct cs_options cs;
	struct spe_options spe;
};

/* Calls `present` for each capture in the file, and for one that is none. NULL is stdin. */
void examine(char *path, const struct examine_options *options,
	     void (*present)(struct capture_summary *summary));
#endif
