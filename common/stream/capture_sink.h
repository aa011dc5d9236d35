/*
 * The first stage of a pipeline, for one capture: it turns what the capture yields into rows.
 * Each kind of trace has one, which has this as its first member.
 */
#ifndef STREAM_CAPTURE_SINK_H
#define STREAM_CAPTURE_SINK_H
#include "base/finding.h"
#include "base/sideband.h"
#include "files/fragment.h"

struct capture_sink {
	int (*sideband)(struct capture_sink *sink, const struct sideband *s, struct error *err);
	int (*fragment)(struct capture_sink *sink, const struct fragment *f, struct error *err);
	/* Writes the rows that are held back, as the input is idle. May be NULL. */
	void (*flush)(struct capture_sink *sink);
	/* Writes the last rows, raises the findings, and frees the sink. */
	int (*finish)(struct capture_sink *sink, struct findings *findings, struct error *err);
};
#endif
