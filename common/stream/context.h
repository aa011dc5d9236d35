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

/* Adds the clock to the `capture` row that is being written, and reads it from such a row. */
void context_set_clock(struct writer *w, const struct clock *clock);
struct clock context_clock(struct table *t, uint32_t row);
#endif
