/*
 * One HTML page about some captures. See trace-report(1).
 *
 * Each part of the report gathers what it needs as the rows go by, and at the end writes it as
 * JSON. The script in page/ draws that. Give it every table, and end every section.
 */
#ifndef EXPORT_REPORT_REPORT_H
#define EXPORT_REPORT_REPORT_H
#include "analysis/calls/calls.h"

struct expr;

struct report_options {
	struct calls_options calls;
	struct expr *where;	   /* that gave the `selected` of report_add, or NULL */
	bool by_latency;	   /* rank functions by the latency of their SPE samples */
	bool without_source;	   /* leave out source text and disassembly */
	const char *source_folder; /* to search first, or NULL */
	/* For the page's commands, as shell words: the options that select rows, and the input. */
	const char *narrowing, *arguments;
};

struct report *report_new(struct programs *programs, const struct report_options *options,
			  struct error *err);
void report_free(struct report *r);

/* `selected` has 1 for each row that is to count, or is NULL for all. It may add fields. */
int report_add(struct report *r, struct table *t, const uint8_t *selected, struct error *err);
/* Raises the report's own findings. */
int report_end_section(struct report *r, struct findings *findings, struct error *err);
/* Whether any flow or spe row has come. */
bool report_has_rows(const struct report *r);
/* Call it once. The page tells of these findings too, and of `failure` unless that is NULL. */
int report_write(struct report *r, struct findings *findings, const struct error *failure,
		 struct buf *html, struct error *err);
#endif
