/* Expressions on the command line, and the message for a bad one. */
#ifndef TOOL_EXPR_OPTIONS_H
#define TOOL_EXPR_OPTIONS_H
#include "expr/expr.h"

struct expr_complaint {
	const char *option; /* without its dashes; NULL for an operand */
	const char *source;
	struct expr_error error;
};

/* Shows the source with a mark under the place, and exits with EXIT_USAGE. */
_Noreturn void expr_refuse(const struct expr_complaint *c);
void expr_parse_or_exit(struct expr_list *list, const char *option, const char *source,
			enum expr_syntax syntax);
#endif
