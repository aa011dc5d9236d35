/* Gathers single rows into tables. A row is either given field by field, or lent by a table. */
#ifndef TABLE_BUILDER_H
#define TABLE_BUILDER_H
#include "table/table.h"

struct builder;

/* `emit` gets each table that is full, or that the next row cannot join. */
struct builder *builder_new(void (*emit)(void *arg, struct table *t), void *arg);
void builder_free(struct builder *b);
/* Emits all rows, the current one too. */
void builder_flush(struct builder *b);

/* Starts a row, and gives it fields. All is copied. HINT_NONE leaves the hint to the schema. */
void builder_row(struct builder *b, const char *type);
void builder_set(struct builder *b, const char *name, struct value v, enum hint hint);

/*
 * A table's rows, ready to be lent to one builder in any order. That is much quicker than
 * builder_set, as no value is copied and the names are matched once for many rows.
 */
struct builder_source;

/* With an arena, all is copied there. With NULL, the source lasts only as long as the table. */
struct builder_source *builder_source_new(struct table *t, struct arena *copies);
/* The source must last until the next flush. Flush between this and builder_row. */
void builder_borrow_row(struct builder *b, struct builder_source *source, uint32_t row);
#endif
