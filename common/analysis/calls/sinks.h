/* The three outputs. Each lasts for all captures, and its close frees it. */
#ifndef ANALYSIS_CALLS_SINKS_H
#define ANALYSIS_CALLS_SINKS_H
#include "analysis/calls/thread.h"
#include "stream/writer.h"

/* `call` rows, each written as its frame ends. */
struct call_sink *calls_new(void);
/* Before each replay. `capture` is the rows' field of that name. */
void calls_direct(struct call_sink *s, struct writer *out, struct value capture);
/* After it. */
void calls_flush(struct call_sink *s);
void calls_close(struct call_sink *s);

enum folded_root { ROOT_COMM, ROOT_THREAD, ROOT_NONE };

struct call_sink *folded_new(enum folded_root root);
/* Adds the `stack` rows of a partial result. */
int folded_merge(struct call_sink *s, struct table *t, struct error *err);
/* Writes `stack` rows if there is a writer, else text. */
int folded_close(struct call_sink *s, struct writer *out, struct error *err);

/* Unless `absolute`, the times of each capture count from its first. */
struct call_sink *timeline_new(bool absolute);
int timeline_close(struct call_sink *s, struct error *err);
#endif
