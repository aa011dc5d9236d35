/*
 * Writes pprof's profile.proto. A sample is a stack of locations, some values and a thread's
 * labels. Names and lines go into the file, so that its reader needs no binaries.
 *
 * pprof_stacks.c makes the samples from instruction trace, and pprof_spe.c from SPE.
 */
#ifndef EXPORT_PPROF_H
#define EXPORT_PPROF_H
#include "image/symbols/program.h"

enum { PPROF_VALUES = 3 };

struct pprof_value_type {
	const char *name, *unit; /* a value whose type has no name is left out */
};

/* What is not known is NULL or -1. */
struct pprof_thread {
	const char *capture, *comm;
	int32_t cpu, pid, tid;
};

/* What has a location of its own. The fewer there are, the fewer samples. */
enum pprof_detail {
	PPROF_INSTRUCTIONS,
	PPROF_LINES,	 /* each distinct line with the inlined frames around it */
	PPROF_FUNCTIONS, /* no debug information is read */
};

/* The file's bytes are appended to `out`, from the first sample on. */
struct pprof *pprof_new(struct buf *out, enum pprof_detail detail);
/* Ends the file, and frees `p`. */
void pprof_close(struct pprof *p);

/* The number of an instruction's location, from 1. `program` may be NULL, and `off` UNKNOWN. */
uint32_t pprof_location(struct pprof *p, struct program *program, uint64_t off);
/* The number of a thread's set of labels. */
uint32_t pprof_labels(struct pprof *p, const struct pprof_thread *thread);

/* Call it once, before the samples. `shown` is the value that viewers start with. */
void pprof_set_types(struct pprof *p, const struct pprof_value_type types[PPROF_VALUES],
		     unsigned shown);
/* Gives the samples that follow these callers, innermost first. */
void pprof_set_callers(struct pprof *p, const uint32_t *locations, size_t count);
void pprof_add_sample(struct pprof *p, uint32_t location, uint32_t labels,
		      const uint64_t values[PPROF_VALUES]);
#endif
