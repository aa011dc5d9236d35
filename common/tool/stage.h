/*
 * What the filter and source loops share: a tool's output, its findings, and the one rule that
 * turns findings and failures into messages and an exit status.
 */
#ifndef TOOL_STAGE_H
#define TOOL_STAGE_H
#include "base/finding.h"
#include "stream/writer.h"

/* What a loop lends to a tool's functions. */
struct stage {
	void *arg;		   /* the tool's own */
	struct writer *out;	   /* NULL if the tool writes no stream */
	struct findings findings;  /* raised here; the loop writes, prints and judges them */
	struct programs *programs; /* see filter.code */
	bool reads_jsonl;	   /* the current file is JSON Lines */
	const struct error
		*failure; /* once the input has failed: write what there is, and no more */
};

/* Findings are always written as records. This says what else becomes of them. */
enum findings_role {
	FINDINGS_OWN,	  /* print the tool's own */
	FINDINGS_ALL,	  /* print those of earlier stages too, as a decoder does */
	FINDINGS_QUIET,	  /* leave the printing to the decoder after it */
	FINDINGS_SUMMARY, /* they are the result, and so never a failure */
};

/* What fails a run: a stop, or a loss under --strict or if nothing came out. Or NULL. */
const struct finding *stage_fatal_finding(const struct findings *findings);

/*
 * Writes, prints and empties the findings. Fails with the fatal one, unless the stage has failed
 * already. The finding that the failure spells out is not printed a second time.
 */
int stage_conclude(struct stage *stage, enum findings_role role, struct error *err);

/* A stream to standard output. On a terminal it is the text that trace-fmt would show. */
struct writer *stage_open_output(void);
/* Ends and frees `out`, which may be NULL, prints any failure, and returns the exit status. */
int stage_exit(struct writer *out, const struct error *failure);
#endif
