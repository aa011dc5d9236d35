/* Finished columns with a row for each key group, and the choice and order of the rows written. */
#ifndef TRACE_STAT_RESULT_H
#define TRACE_STAT_RESULT_H
#include "query.h"

struct result_column {
	const char *name;
	struct value *values;
	enum hint hint;
	bool shown;
	bool descending; /* as a sort key */
};

struct result {
	uint32_t rows;
	size_t key_count; /* the keys are the first columns */
	VEC(struct result_column) columns;
	struct arena arena;
};

static inline struct result result_of(uint32_t rows, size_t key_count)
{
	return (struct result){ .rows = rows, .key_count = key_count };
}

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
/*
 * Writes the rows that --having and --top keep, in the order of --sort. Without that they go by
 * `default_order`, falling, or if it is NULL by the keys.
 */
void result_write(struct result *r, const struct query *q,
		  const struct result_column *default_order, struct writer *out);
void result_free(struct result *r);
#endif
