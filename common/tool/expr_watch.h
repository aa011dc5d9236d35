/* The input of a tool that takes expressions: which tables are its own, and what to warn of. */
#ifndef TOOL_EXPR_WATCH_H
#define TOOL_EXPR_WATCH_H
#include "expr/expr.h"

struct expr_watch;

/*
 * `type` is that of -t, or NULL for all data. `exprs` are those over the rows, and must last.
 * `reorders` says that the tool holds rows back past their section.
 */
struct expr_watch *expr_watch_new(const char *type, const struct expr_list *exprs, bool reorders);
/* 1 for a table to work on, 0 for one to pass on, -1 if a decoder is missing before the tool. */
int expr_watch_table(struct expr_watch *w, struct table *t, struct error *err);
/* Warns of a type or of fields that seem misspelt, and frees the watch. */
void expr_watch_end(struct expr_watch *w);
#endif
