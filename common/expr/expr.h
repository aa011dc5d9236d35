/* The expression language of the table tools. See armtrace-expr(7). */
#ifndef EXPR_EXPR_H
#define EXPR_EXPR_H
#include "table/table.h"

enum {
	EXPR_DEPTH_MAX = 256, /* of operators and brackets inside each other */
	EXPR_ACCESS_PLACE =
		40, /* access() has its place from this bit up, who below, and writes in 0 */
	EXPR_INPUTS_MAX = 256, /* different names in one expression */
};

/* A name that an expression reads. A call such as sum(x) is a name too, spelled as it was typed. */
struct expr_input {
	const char *name;
	size_t at;	       /* where it first stands in the source */
	const char *aggregate; /* the function, for such a call */
	struct expr *argument; /* what is in its brackets, if anything */
};

struct expr {
	const char *text; /* as typed, without NAME=, a sort key's minus or the spaces around */
	const char *name; /* NAME, or else the text */
	size_t at;	  /* where the text starts in the source */
	bool descending;
	VEC(struct expr_input) inputs;

	/* The rest is for common/expr alone. */
	struct expr_node *root;
	VEC(struct expr_pattern *) patterns;
	struct expr_doubt *doubts;
	struct arena arena, scratch;
};

/* All zeros is empty. */
struct expr_list {
	struct expr **at;
	size_t len, cap;
};

enum expr_syntax {
	EXPR_ONE,
	EXPR_COLUMNS,	/* [NAME=]EXPR,... */
	EXPR_SORT_KEYS, /* [-]EXPR,... */
};

struct expr_error {
	const char *option; /* the caller's: that which gave the source, or NULL for an operand */
	const char *source;
	size_t at; /* in bytes from the start of the source */
	char text[512];
};

/* Returns -1. */
int expr_complain(struct expr_error *err, size_t at, const char *format, ...) PRINTF_LIKE(3);

/* Appends to the list, which the caller frees even after a failure. */
int expr_parse(struct expr_list *list, const char *source, enum expr_syntax syntax,
	       struct expr_error *err);
void expr_list_free(struct expr_list *list);

/*
 * The value, given one for each input. It may borrow their bytes, or the expression's. Never fails:
 * what has no answer is absent. Not for use by several threads at once.
 */
struct value expr_eval(struct expr *e, const struct value *inputs);
/* How the value prints, given how each input does. Never HINT_NONE. */
enum hint expr_hint(const struct expr *e, const enum hint *inputs);
/* Whether the expression is nothing but its one input. */
bool expr_is_name(const struct expr *e);
#endif
