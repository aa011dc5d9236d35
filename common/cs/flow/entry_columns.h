/* The `$table` of a flow table: its shapes, turned into columns. */
#ifndef CS_FLOW_ENTRY_COLUMNS_H
#define CS_FLOW_ENTRY_COLUMNS_H
#include "cs/flow/row_buffer.h"

/* Room for the columns, which a table borrows until the next is filled. Free it with free(). */
struct entry_columns *entry_columns_new(void);

/*
 * Adds the fields. Returns the binary of all ranges, or NULL if that is not certain or one is
 * suspect.
 */
const struct binary *entry_columns_fill(struct entry_columns *e, struct table *t,
					const struct row_buffer *r, const struct block_cache *b);
#endif
