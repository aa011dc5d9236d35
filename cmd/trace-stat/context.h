/* Which context goes out with a result. */
#ifndef TRACE_STAT_CONTEXT_H
#define TRACE_STAT_CONTEXT_H
#include "analysis/stat/query.h"

#include "base/spill.h"

/* Whether the result has places that trace-sym has yet to name. */
bool context_awaits_names(const struct query *q);
/* Whether trace-sym reads such context. */
bool context_gives_names(const struct table *t);

/* All zeros is empty. */
struct held_context {
	struct spill file;
	struct buf frames; /* those that follow the file's */
};

int context_hold(struct held_context *h, struct table *t, struct error *err);
/* Empties it, and writes all of it or only what gives names. */
int context_release(struct held_context *h, bool all, struct writer *out, struct error *err);
#endif
