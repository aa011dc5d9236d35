/* What the tools that take expressions share: bad ones, -t, and misspelt names. These print. */
#ifndef TOOL_EXPR_OPTIONS_H
#define TOOL_EXPR_OPTIONS_H
#include "base/error.h"
#include "expr/expr.h"
#include "table/schema.h"
#include "tool/opt.h"

struct expr_complaint {
	const char *option; /* without its dashes; NULL for an operand */
	const char *source;
	struct expr_error error;
};

/* Shows the source with a mark under the place, and exits with EXIT_USAGE. */
_Noreturn void expr_refuse(const struct expr_complaint *c);
void expr_parse_or_exit(struct expr_list *list, const char *option, const char *source,
			enum expr_syntax syntax);

/* Tells a tool which tables are its own, and afterwards the user what seems misspelt. */
struct expr_watch {
	const char *type;	       /* NULL for all data */
	const struct expr_list *exprs; /* over the fields of the rows */

	bool met_type, met_data;
	struct schema_seen seen;
};

/* 1 for a table to work on, 0 for one to pass on, -1 if a decoder is missing before the tool. */
int expr_watch_table(struct expr_watch *w, struct table *t, struct error *err);
/* Prints any warnings, and frees the watch. */
void expr_watch_end(struct expr_watch *w);
#endif
