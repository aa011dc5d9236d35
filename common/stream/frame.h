/* A table as bytes, and back. See armtrace-stream(5). */
#ifndef STREAM_FRAME_H
#define STREAM_FRAME_H
#include "table/table.h"

/*
 * Checks a record (a frame without its bin header) against every rule and limit, and makes `t`
 * show it. The table borrows the bytes.
 */
int frame_decode(struct table *t, const uint8_t *record, size_t len, struct error *err);

/* Appends the table as a frame, or as several if one would be too large. */
int frame_encode(struct buf *out, struct table *t, struct error *err);

/* Bytes that were not copied. The caller must send them just before byte `at` of the output. */
struct frame_loan {
	size_t at;
	const void *bytes;
	size_t len;
};

enum { FRAME_LOANS_MAX = 64 };

struct frame_loans {
	size_t count;
	struct frame_loan at[FRAME_LOANS_MAX];
};

/* The same, without copying long runs of bytes. `loans` starts empty. */
int frame_encode_lending(struct buf *out, struct table *t, struct frame_loans *loans,
			 struct error *err);
#endif
