/* The records that give an account of a capture: how it was recorded, and what became of it. */
#ifndef STREAM_ACCOUNT_H
#define STREAM_ACCOUNT_H
#include "base/capture_info.h"
#include "base/finding.h"
#include "stream/writer.h"

/* Writes the `capture` record and the `unit` records. */
void account_write_capture(struct writer *w, const struct capture_info *info);

/* The bytes of one source of trace. Those that no other field counts were decoded. */
struct source_account {
	const char *protocol;
	uint64_t bytes, unsynced, skipped, padding, unclaimed;
	uint64_t rows;
	bool has_times;
	uint64_t first_time, last_time;
};

/* Starts a `source` row, to which the caller adds the fields that say which source it is. */
void account_write_source(struct writer *w, const char *capture, const struct source_account *a);
/*
 * Writes a `source` row for the payload that was not `passed_on` to a decoder, so that the sources
 * add up to the capture. Of those bytes, `unclaimed` are trace and the rest padding.
 */
void account_write_framing(struct writer *w, const struct capture_info *info, uint64_t passed_on,
			   uint64_t unclaimed);

struct binary_account {
	const char *dso, *build_id, *image, *state;
	uint64_t rows;
};

void account_write_binary(struct writer *w, const char *capture, const struct binary_account *a);

/* Adds the rows of a `finding` table to the set, marked as passed on. */
void findings_read(struct findings *set, struct table *t);

/* Writes a record for each finding that was not passed on, worst first. */
void findings_write(struct writer *w, struct findings *set);
#endif
