/* The tokens, the tree and the patterns of an expression. */
#ifndef EXPR_INTERNAL_H
#define EXPR_INTERNAL_H
#include "expr/expr.h"

enum expr_op {
	EXPR_CONSTANT,
	EXPR_INPUT,
	EXPR_NOT,
	EXPR_COMPARISON,
	EXPR_MATCH,
	EXPR_NO_MATCH,
	EXPR_IN_LIST,  /* the first operand against the others */
	EXPR_IN_ARRAY, /* against the items of the second */
	EXPR_AND,
	EXPR_OR,
	EXPR_BASENAME,
	EXPR_DEC,
	EXPR_FLOAT,
	EXPR_HAS,
	EXPR_HEX,
	EXPR_IS_FUNCTION,
	EXPR_ACCESS,

	/* From here on, the result prints as the operands do. */
	EXPR_NEGATE,
	EXPR_COMPLEMENT,
	EXPR_ARITHMETIC,
	EXPR_BITWISE,
	EXPR_CHOOSE,
	EXPR_ABS,
	EXPR_BITS,
	EXPR_BUCKET,
	EXPR_COALESCE,
	EXPR_INT,
	EXPR_POW2,
};

/* A comparison is the set of outcomes that it accepts: bit 1 + expr_compare(). */
enum { EXPR_LESS = 1, EXPR_EQUAL = 2, EXPR_GREATER = 4, EXPR_UNLIKE = 8 };

struct expr_node {
	enum expr_op op;
	unsigned detail; /* an input's number, a comparison's outcomes or an operator's character */
	unsigned height; /* of the tree below it */
	unsigned at;	 /* where a constant, an input or a pattern stands in the source */
	struct expr_node *operands, *next; /* its first operand, and the next of its parent */
	struct value constant;		   /* also the text of a pattern */
	struct expr_pattern *pattern;
};

struct expr_token {
	enum { TOKEN_END, TOKEN_CONSTANT, TOKEN_WORD, TOKEN_QUOTED_NAME, TOKEN_SIGN } kind;
	size_t at, len;
	struct value value; /* of a constant or a quoted name, in the arena */
};

/* Reads the first token at or after `at`. */
int expr_lex(const char *source, size_t at, struct expr_token *token, struct arena *arena,
	     struct expr_error *err);

/* meaning.c: the step after parsing. `err` has the source and the option. */
int expr_read_meaning(struct expr *e, struct expr_error *err);

/* A constant or a pattern that an input is tested against. See expr/doubts.h. */
struct expr_doubt {
	unsigned input, at;
	struct value constant;
	struct value number;		     /* that the constant is or spells; else absent */
	const struct vocabulary *vocabulary; /* if the constant does not fit it */
	bool is_pattern, orders, tests_items;
	bool has_point; /* it is written as times print */

	/* What the rows have shown: nothing yet, that it may match, or why it cannot. */
	enum expr_verdict {
		DOUBT_UNSEEN,
		DOUBT_FELL,
		DOUBT_NAME,
		DOUBT_LIST,
		DOUBT_NUMBER,
		DOUBT_TEXT,
		DOUBT_SECONDS,
	} verdict;
	const char *option, *source;
	struct expr_doubt *next;
};

/* Adds a copy to the expression, with the source and option of `context`. */
void expr_doubt(struct expr *e, const struct expr_doubt *doubt, const struct expr_error *context);

/* `at` is the place for an error. */
struct expr_pattern *expr_pattern_new(struct value text, size_t at, struct expr_error *err);
bool expr_pattern_matches(struct expr_pattern *p, struct value text);
void expr_pattern_free(struct expr_pattern *p);
#endif
