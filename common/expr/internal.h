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
	struct expr_node *operands, *next; /* its first operand, and the next of its parent */
	struct value constant;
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

/* `at` is the place for an error. */
struct expr_pattern *expr_pattern_new(struct value text, size_t at, struct expr_error *err);
bool expr_pattern_matches(struct expr_pattern *p, struct value text);
void expr_pattern_free(struct expr_pattern *p);
#endif
