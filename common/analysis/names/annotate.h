/* Adds the names of code and data to a table. */
#ifndef ANALYSIS_NAMES_ANNOTATE_H
#define ANALYSIS_NAMES_ANNOTATE_H
#include "analysis/names/sites.h"
#include "table/table.h"

/* Set `programs` and the options of `sites`, and leave the rest zero. */
struct annotator {
	struct programs *programs;
	struct sites sites;
	VEC(uint32_t) code_of_value; /* in the dictionary being made, + 1 */
	bool saw_binary;
};

void annotator_free(struct annotator *a);

/* A value that a row has already is kept. */
void annotate(struct annotator *a, struct table *t);
#endif
