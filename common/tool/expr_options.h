/* What the tools that take expressions share. These functions print. */
#ifndef TOOL_EXPR_OPTIONS_H
#define TOOL_EXPR_OPTIONS_H
#include "expr/expr.h"

/* Shows the source with a mark under the place, and exits with EXIT_USAGE. */
_Noreturn void expr_refuse(const struct expr_error *c);
void expr_parse_or_exit(struct expr_list *list, const char *option, const char *source,
			enum expr_syntax syntax);

/* Refuses a comparison that the rows have shown cannot match. See expr/doubts.h. */
void expr_settle_or_exit(const struct expr_list *list);

/* expr_watch.c: tells a tool which tables are its own, and the user what seems wrong. */
struct expr_watch;

/*
 * `type` is that of -t, or NULL for all data. `exprs` are those over the rows, and must last.
 * `reorders` says that the tool holds rows back past their section.
 */
struct expr_watch *expr_watch_new(const char *type, const struct expr_list *exprs, bool reorders);
/* 1 for a table to work on, 0 for one to pass on, -1 if a decoder is missing before the tool. */
int expr_watch_table(struct expr_watch *w, struct table *t, struct error *err);
/* expr_settle_or_exit for its expressions. Call it before the output ends. */
void expr_watch_settle(const struct expr_watch *w);
/* Warns of a type or of fields that seem misspelt, and frees the watch. */
void expr_watch_end(struct expr_watch *w);
#endif
