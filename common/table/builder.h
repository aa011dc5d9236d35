/* Gathers single rows into tables, for the writer. Private to common/stream. */
#ifndef TABLE_BUILDER_H
#define TABLE_BUILDER_H
#include "table/table.h"

struct batch;

/* `emit` gets each table that is full, or that the next row cannot join. */
struct batch *batch_new(void (*emit)(void *arg, struct table *t), void *arg);
void batch_free(struct batch *b);

void batch_row(struct batch *b, const char *type);
void batch_set(struct batch *b, const char *name, struct value v, enum hint hint);
/* Emits all rows, the one in hand too. */
void batch_flush(struct batch *b);
#endif
