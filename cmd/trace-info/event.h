/* The settings of the trace event, in perf's terms. They come from its attribute, so every capture
 * has them. */
#ifndef TRACE_INFO_EVENT_H
#define TRACE_INFO_EVENT_H
#include "capture_summary.h"

bool event_is_spe(const struct capture_summary *d);
/* Appends the names of the options that are on. `separator` goes before each, unless `out` is
 * empty. */
void event_add_flags(struct buf *out, const struct capture_summary *d, const char *separator);
/* Appends the filters of an SPE event: load_filter=1,min_latency=50. */
void event_add_filters(struct buf *out, const struct capture_summary *d);
/* Appends all of the event as -e takes it: cs_etm/cycacc,timestamp/u. */
void event_spell(struct buf *out, const struct capture_summary *d);
#endif
