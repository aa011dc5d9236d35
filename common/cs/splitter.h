/* Writes the fragments of one capture as chunks, and says what is wrong with their framing. */
#ifndef CS_SPLITTER_H
#define CS_SPLITTER_H
#include "capture/capture.h"
#include "cs/frames/framing.h"
#include "stream/writer.h"

/* What the user said about a bare buffer. */
struct splitter_options {
	const char *framing; /* or NULL */
	uint64_t skip;	     /* or UNKNOWN */
};

struct splitter;

struct splitter *splitter_new(struct writer *out, const struct splitter_options *options,
			      const struct capture_info *info);
int splitter_fragment(struct splitter *s, const struct fragment *f, struct error *err);
void splitter_report(struct splitter *s, struct findings *findings);
void splitter_free(struct splitter *s);
/* Writes a `source` record for the bytes that are in no chunk. */
void splitter_summarise(struct splitter *s);
#endif
