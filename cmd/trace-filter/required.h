/* --require: a text that some row must have in a field. If none has, the nearest are named. */
#ifndef TRACE_FILTER_REQUIRED_H
#define TRACE_FILTER_REQUIRED_H
#include "expr/function_name.h"
#include "table/table.h"

/* All zeros requires nothing. */
struct required {
	const char *field;
	struct name_search search;
};

/* Takes FIELD=TEXT, which must last. False if it has another form. */
bool required_init(struct required *r, const char *option);
void required_see(struct required *r, struct table *t);
/* Fails if no row had it. */
int required_status(const struct required *r, struct error *err);
#endif
