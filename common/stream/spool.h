/* Tables that wait to be read once more, in order: in memory while they are few, else on disk. */
#ifndef STREAM_SPOOL_H
#define STREAM_SPOOL_H
#include "base/spill.h"
#include "table/table.h"

/* Set `memory`, and zero the rest. */
struct spool {
	size_t memory; /* how many bytes it may hold there */
	struct spill file;
	struct buf frames; /* those that follow the file's */
};

int spool_add(struct spool *s, struct table *t, struct error *err);
/* Stops at the first failure, also of `take`. The tables stay. */
int spool_each(struct spool *s, int (*take)(void *arg, struct table *t, struct error *err),
	       void *arg, struct error *err);
/* Leaves it empty, and ready for more. */
void spool_clear(struct spool *s);
#endif
