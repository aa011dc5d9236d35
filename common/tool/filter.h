/*
 * The loop of every tool that reads a stream, or JSON Lines in its place. It owns the files, the
 * sections, the rows that are passed on, the findings, --strict, the advice on wrong input, and the
 * exit status.
 */
#ifndef TOOL_FILTER_H
#define TOOL_FILTER_H
#include "stream/reader.h"
#include "tool/input_advice.h"
#include "tool/messages.h"
#include "tool/opt.h"
#include "tool/stage.h"

/*
 * All that a simple filter needs: calls `change` on each table of this type, and writes every
 * table. It reads standard input if there are no files, and returns the exit status.
 */
int filter_run(char **files, const char *type,
	       int (*change)(struct table *t, void *arg, struct error *err), void *arg);

enum filter_verdict {
	FILTER_FAIL = -1,
	FILTER_PASS, /* write the table, with any changes made to it */
	FILTER_DROP, /* the tool has dealt with it */
	FILTER_STOP, /* the same, and it wants no more input */
};

enum filter_output {
	FILTER_SECTIONS,    /* a section out for each section in; findings go out with each */
	FILTER_ONE_SECTION, /* one for all input, for tools that sum or sort */
	FILTER_NO_STREAM,   /* the tool writes something else */
};

/* Only `table` is required. Functions that return int give 0 or -1. */
struct filter {
	enum filter_output output;
	enum findings_role findings;
	/* &filter_programs, for a tool that takes OPT_IMAGES and uses stage.programs. */
	const struct filter_code *code;

	/* Sets of ROWS_ bits. The advice on wrong input is based on the types that the tool
	 * `takes`. */
	unsigned takes;
	unsigned refuses;	/* these are a failure */
	unsigned refuses_alone; /* and these are, unless rows that it takes come too */
	unsigned drops_suspect; /* `table` never sees their suspect rows; a finding counts those */

	/*
	 * --partial and --merge. With either, the loop takes the `shard` records: it passes them on
	 * with a partial result, and fails a final one unless they make up whole captures.
	 */
	bool partial, merge;

	/* Before any input. Its failure goes into the stream like any other. */
	int (*start)(struct stage *stage, struct error *err);
	/* An input section starts. Records outside any section count as one. */
	void (*section_begin)(struct stage *stage);
	/* Never called for a table of no rows. */
	enum filter_verdict (*table)(struct stage *stage, struct table *t, struct error *err);
	/* Gets those, which only tell what a header would hold. Without it they pass on. */
	void (*no_rows)(struct stage *stage, struct table *t);
	/* The section ends: forget its context. */
	int (*section_end)(struct stage *stage, struct error *err);
	/* All input has ended. Not for FILTER_SECTIONS, where nothing is open by then. */
	int (*finish)(struct stage *stage, struct error *err);
	/* Last, and only if nothing has failed: the time to write a result that must be whole. */
	int (*commit)(struct stage *stage, struct error *err);
	/* The input is idle: write what is held back. The loop then flushes the output. */
	void (*stall)(struct stage *stage);
};

/* The loop in full. Under --strict, a loss that the input tells of fails the run at its end. */
int filter_loop(char **files, const struct filter *filter, void *arg);

/* A `no_rows` for a tool in whose output such a table would mislead. */
void filter_drop_header(struct stage *stage, struct table *t);

/* How the loop keeps stage.programs. It is a table, so that other tools do not link libdw. */
struct filter_code {
	int (*open)(struct stage *stage, struct error *err);
	void (*next_capture)(struct programs *programs);
	int (*learn)(struct programs *programs, struct table *t, struct error *err);
	/* Raises the findings about files, and fails if one has changed while in use. */
	int (*report)(struct stage *stage, struct error *err);
	void (*close)(struct programs *programs);
};

extern const struct filter_code filter_programs;
#endif
