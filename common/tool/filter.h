/* The loop of every tool that reads a stream: files, sections, pass-through and the exit status. */
#ifndef TOOL_FILTER_H
#define TOOL_FILTER_H
#include "stream/reader.h"
#include "stream/writer.h"

enum filter_verdict {
	FILTER_FAIL = -1,
	FILTER_PASS, /* write the table, with any changes made to it */
	FILTER_DROP, /* the tool has dealt with it */
	FILTER_STOP, /* the same, and it wants no more input */
};

enum filter_output {
	FILTER_SECTIONS,    /* a section out for each section in */
	FILTER_ONE_SECTION, /* one for all input, for tools that sum or sort */
	FILTER_NO_STREAM,   /* the tool writes something else, and `out` is NULL */
};

/* Only `table` is required. Those that return int give 0 or -1. */
struct filter {
	enum filter_output output;
	const char *type;   /* other types are passed on unseen; NULL shows all */
	bool needs_decoded; /* chunks are a failure that names the missing stage */

	/* Never called for a table of no rows. */
	enum filter_verdict (*table)(void *arg, struct table *t, struct writer *out,
				     struct error *err);
	/* An input section starts. Records outside any section count as one. */
	void (*section_begin)(void *arg);
	/* It ends: forget its context. If `failed`, write what there is and add no complaint. */
	int (*section_end)(void *arg, struct writer *out, bool failed, struct error *err);
	/* All input has ended. Not for FILTER_SECTIONS, where nothing is open by then. */
	int (*finish)(void *arg, struct writer *out, bool failed, struct error *err);
	/* The input is idle: write what is held back. The loop then flushes `out`. */
	void (*stall)(void *arg, struct writer *out);
	/* Reads in place of reader_next, for a tool that takes other formats too. */
	enum read_event (*read)(void *arg, struct reader *r, struct table *t, struct error *err);
};

/*
 * Reads the files, or standard input if there are none. Prints any failure, and returns the exit
 * status. Under --strict a gap row or a finding of loss in the input fails the run at its end.
 */
int filter_run(char **files, const struct filter *filter, void *arg);
#endif
