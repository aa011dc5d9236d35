/* The formats in which stacks can be written. Each is a sink for analysis/calls. */
#ifndef EXPORT_STACK_FORMATS_H
#define EXPORT_STACK_FORMATS_H
#include "analysis/calls/calls.h"
#include "export/text_output.h"
#include "format/terminal.h"
#include "stream/writer.h"

/* The table of formats, the default first. The file of each defines stack_format_NAME. */
#define STACK_FORMATS(ROW) \
	ROW(calls, "call rows (the default)") \
	ROW(folded, "folded stacks") \
	ROW(pprof, "a profile for pprof") \
	ROW(timeline, "JSON for Perfetto") \
	ROW(trace, "indented calls") \
	ROW(functions, "own and total cost") \
	ROW(callers, "those of a function") \
	ROW(callees, "likewise") \
	ROW(slowest, "its longest calls") \
	ROW(backtrace, "each thread's last stack") \
	ROW(flow, "the selected rows")

enum stack_root { STACK_ROOT_COMM, STACK_ROOT_THREAD, STACK_ROOT_NONE };

/* Where and how a format writes. */
struct stack_export {
	struct writer *rows;	      /* for a stream, or for a partial result; else NULL */
	struct text_output *text;     /* for all else */
	unsigned root;		      /* enum stack_root: what a folded stack starts with */
	bool absolute;		      /* else a timeline counts from each capture's first time */
	bool joins_binaries;	      /* see call_graph_reader */
	struct name_search *function; /* the one that the format is about, or NULL */
	unsigned count;		      /* how many of its calls to show */
	bool no_lines;		      /* for a format that is `by_line`: stop at functions */
	struct terminal terminal;
	struct findings *findings;
	struct programs *programs;
};

struct stack_format {
	struct call_sink *(*open)(const struct stack_export *to); /* which must last */
	bool needs_time;					  /* see calls_options.timed */
	bool by_line; /* it shares each weight out among source lines; see calls_options.straight */
	bool is_binary;
	bool is_stream;	    /* it writes rows, and all of a capture's by its end */
	bool may_be_stream; /* it does that if it is given `rows`, and else writes text */
	enum { FUNCTION_UNUSED, FUNCTION_OPTIONAL, FUNCTION_NEEDED } function;
	/* It shows calls one by one, so a call_selection can choose them. */
	enum { CALLS_SUMMED, CALLS_WHOLE, CALLS_CLIPPED, CALLS_FORESEEN } calls;
	/* For a format that wants the flow rows too: each table, and the end of the section. */
	int (*keep_rows)(struct call_sink *s, struct table *t, const uint8_t *selected,
			 struct error *err);
	int (*write_rows)(struct call_sink *s, struct error *err);
	/* Whether those gave a result, which needs no instructions. May be NULL. */
	bool (*used_rows)(const struct call_sink *s);
	/* Adds the `stack` rows of a partial result to a sink. NULL if the format has none. */
	int (*merge)(struct call_sink *s, struct table *t, struct error *err);
};

#define STACK_FORMAT_DECLARE(name, help) extern const struct stack_format stack_format_##name;
STACK_FORMATS(STACK_FORMAT_DECLARE)
#endif
