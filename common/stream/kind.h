/* Tells a stored stream from a capture, and what its rows are. */
#ifndef STREAM_KIND_H
#define STREAM_KIND_H
#include "base/error.h"

enum stream_kind {
	STREAM_NONE,
	STREAM_CHUNKS,
	STREAM_FLOW,
	STREAM_SPE,
	STREAM_MAPPED_CHUNKS /* after cs-idmap */
};

/*
 * Reads up to the first data row, of a file or for NULL of standard input. What cannot be read is
 * STREAM_NONE. It fails for a stream of other rows.
 */
int stream_kind_of(const char *path, enum stream_kind *kind, struct error *err);
#endif
