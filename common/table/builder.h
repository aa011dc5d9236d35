/* Gathers single rows into tables, for the writer. Private to common/stream. */
#ifndef TABLE_BUILDER_H
#define TABLE_BUILDER_H
#include "table/table.h"

struct builder;

/* `emit` gets each table that is full, or that the next row cannot join. */
struct builder *builder_new(void (*emit)(void *arg, struct table *t), void *arg);
void builder_free(struct builder *b);

void builder_row(struct builder *b, const char *type);
void builder_set(struct builder *b, const char *name, struct value v, enum hint hint);
/* Emits all rows, the one in hand too. */
void builder_flush(struct builder *b);
#endif
