/* trace-stat --compare: two results, side by side. */
#ifndef TRACE_STAT_COMPARE_H
#define TRACE_STAT_COMPARE_H
#include "analysis/stat/query.h"

/* Takes keys, --having, --sort and --top from the query. Returns the exit status. */
int compare_run(struct query *q, char *old_file, char *new_file);
#endif
