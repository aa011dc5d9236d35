/* The formats in which stacks can be written. Each is a sink for analysis/calls. */
#ifndef EXPORT_STACK_FORMATS_H
#define EXPORT_STACK_FORMATS_H
#include "analysis/calls/calls.h"
#include "export/text_output.h"
#include "stream/writer.h"

/* The table of formats, the default first. The file of each defines stack_format_NAME. */
#define STACK_FORMATS(ROW) \
	ROW(calls, "call rows (the default)") \
	ROW(folded, "folded stacks") \
	ROW(timeline, "JSON for Perfetto")

enum stack_root { STACK_ROOT_COMM, STACK_ROOT_THREAD, STACK_ROOT_NONE };

/* Where and how a format writes. */
struct stack_export {
	struct writer *rows;	  /* for a stream, or for a partial result; else NULL */
	struct text_output *text; /* for all else */
	unsigned root;		  /* enum stack_root: what a folded stack starts with */
	bool absolute;		  /* else a timeline counts from each capture's first time */
};

struct stack_format {
	struct call_sink *(*open)(const struct stack_export *to);
	bool needs_time; /* see calls_options.timed */
	bool is_stream;	 /* it writes rows, and all of a capture's by its end */
	/* Adds the `stack` rows of a partial result to a sink. NULL if the format has none. */
	int (*merge)(struct call_sink *s, struct table *t, struct error *err);
};

#define STACK_FORMAT_DECLARE(name, help) extern const struct stack_format stack_format_##name;
STACK_FORMATS(STACK_FORMAT_DECLARE)
#endif
