/* Adds the names of functions, source lines and variables to rows. See trace-sym(1). */
#ifndef ANALYSIS_NAMES_NAMES_H
#define ANALYSIS_NAMES_NAMES_H
#include "base/finding.h"
#include "table/table.h"

struct programs;
struct writer;

/* Where ranges are cut: where the function changes, where any name does, or nowhere. */
enum names_split { NAMES_SPLIT_SYM, NAMES_SPLIT_LINE, NAMES_SPLIT_NONE };

struct names_options {
	enum names_split split;
	bool mangled;
	bool no_lines;		   /* read no DWARF */
	bool members;		   /* but do for these: add `data_name` */
	const char *source_folder; /* NULL for no source text, "" for text but no folder */
};

struct names *names_new(struct programs *programs, const struct names_options *options);
void names_free(struct names *n);

enum names_outcome {
	NAMES_NO_PLACES, /* the table lacks the fields of a place in a binary */
	NAMES_ADDED,
	NAMES_WRITTEN, /* ranges had to be cut, so tables went to `out` in place of this one */
};

/* Give it every table. Data rows get names, but keep any value that they have already. */
enum names_outcome names_add(struct names *n, struct table *t, struct writer *out);
/*
 * At the end of a section: raises a note for each missing file, unless the section's own findings
 * tell of it. With NULL for `findings` they are dropped.
 */
void names_report(struct names *n, struct findings *findings);
/* Gives each stripped file once, if at least 1% of the rows so far lack a name for that. */
const char *names_next_stripped(struct names *n);
#endif
