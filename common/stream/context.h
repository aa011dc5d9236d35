/*
 * The context records that several tools write and read: task, map, switch, memory and the clock.
 */
#ifndef STREAM_CONTEXT_H
#define STREAM_CONTEXT_H
#include "base/clock.h"
#include "base/sideband.h"
#include "stream/writer.h"

void context_write(struct writer *w, const struct sideband *s);

/* Whether context_read understands this type. */
bool context_is_sideband(const char *type);
/* The strings and bytes are the table's. Fails if the row lacks what its type needs. */
int context_read(struct table *t, uint32_t row, struct sideband *s, struct error *err);

/* Adds the clock to the `capture` row in hand, and reads it from such a row. */
void context_set_clock(struct writer *w, const struct clock *clock);
struct clock context_clock(struct table *t, uint32_t row);

/*
 * Hands `learn` each row of a `map` or `memory` table, which tell of code. Other types give none.
 */
int context_each_code(struct table *t,
		      int (*learn)(void *arg, const struct sideband *s, struct error *err),
		      void *arg, struct error *err);
#endif
