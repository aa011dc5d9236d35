/* A table as the sort needs it: its rows one by one, each with its keys. */
#ifndef SORT_SOURCE_H
#define SORT_SOURCE_H
#include "expr/expr.h"

struct source_field {
	const char *name;
	enum hint hint;
	bool constant;
	const uint16_t *slots; /* of each row; NULL if constant, or if row k has slot k */
	struct column column;
	unsigned gathered; /* its column in the block that `block` names */
};

struct source {
	const char *type;
	uint32_t rows;
	unsigned field_count;
	struct source_field *fields;
	bool too_deep;		  /* a value nests so deeply that only a plain record can hold it */
	const struct value *keys; /* row by row */
	uint64_t block;		  /* the last to gather from it */
};

/* With an arena, all is copied there. With NULL, the source lasts only as long as the table. */
struct source *source_of(struct table *t, const struct expr_list *keys, struct arena *copies);

static inline struct value source_get(const struct source_field *f, uint32_t row)
{
	return column_get(&f->column, f->constant ? 0 : f->slots ? f->slots[row] : row);
}
#endif
