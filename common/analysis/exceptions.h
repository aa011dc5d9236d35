/* Pairs the entries to exceptions with their ends, from DWT's exception trace or from ETM's. */
#ifndef ANALYSIS_EXCEPTIONS_H
#define ANALYSIS_EXCEPTIONS_H
#include "analysis/calls/calls.h"
#include "analysis/flow_reader.h"

/* One run of a handler. Times are UNKNOWN where the trace lacks them, or lacks its end. */
struct exception_run {
	struct flow_context source;
	uint64_t number;
	const char *name; /* may be NULL */
	enum call_clock clock;
	uint64_t begin, duration;
	uint64_t self;	/* the duration, less that of the exceptions that interrupted it */
	uint32_t depth; /* how many were active when it came */
	bool from_dwt;
};

struct writer;

/* Writes it as an `interrupt` row. */
void exception_run_write(struct writer *out, const struct exception_run *run);

/* `ended` hears of each run. Its strings last until exceptions_free. */
struct exceptions *exceptions_new(void (*ended)(void *arg, const struct exception_run *run),
				  void *arg);
void exceptions_add(struct exceptions *x, struct table *flow);
/* Ends the runs that are open, and frees it. */
void exceptions_free(struct exceptions *x);
#endif
