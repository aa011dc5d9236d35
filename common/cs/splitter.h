/* Writes the fragments of one capture as chunks, and says what is wrong with their framing. */
#ifndef CS_SPLITTER_H
#define CS_SPLITTER_H
#include "base/capture_info.h"
#include "stream/capture_sink.h"
#include "stream/writer.h"

struct splitter_options {
	const char *raw; /* for a bare buffer, its framing or "" to detect that; else NULL */
	uint64_t skip;	 /* the bytes before its trace; UNKNOWN to detect them */
	bool summary;	 /* also write a `source` record for the bytes that are in no chunk */
};

/* Fails if the options are bad usage. `file` is the first operand, or NULL. */
int splitter_options_check(const struct splitter_options *options, const char *file,
			   struct error *err);

struct capture_sink *splitter_new(struct writer *out, const struct splitter_options *options,
				  const struct capture_info *info);
#endif
