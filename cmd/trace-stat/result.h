/* Finished columns with a row for each group, and the choice and order of the rows written. */
#ifndef STAT_RESULT_H
#define STAT_RESULT_H
#include "expr/expr.h"
#include "stream/writer.h"

struct result_column {
	const char *name;
	struct value *values;
	enum hint hint;
	bool shown;
	bool descending; /* as a sort key */
};

/* All zeros, and then `rows` and `key_count`. The keys are the first columns. */
struct result {
	uint32_t rows;
	size_t key_count;
	VEC(struct result_column) columns;
	struct arena arena;
};

/* A hidden column of absent values, which is not yet in the result. */
struct result_column result_column(struct result *r, const char *name, enum hint hint);
/* Adds the column under this name, which must last. */
void result_show(struct result *r, const char *name, struct result_column column);
/* The newest column of that name, or NULL. Valid until a column is added. */
struct result_column *result_find(struct result *r, const char *name);
/* The expression's text, or else each of its inputs, must name a column. */
struct result_column result_evaluate(struct result *r, struct expr *e);

/* The rows in the order of these columns and then of the keys, in the arena. */
uint32_t *result_order(struct result *r, const struct result_column *by, size_t count);

struct result_choice {
	const struct expr_list *having, *order;
	const struct result_column *usual_order; /* without `order`; NULL leaves it to the keys */
	uint64_t top;
};

void result_write(struct result *r, const struct result_choice *choice, struct writer *out);
void result_free(struct result *r);
#endif
