/* Findings on their way to the user: as `finding` records, on stderr, and in the exit status. */
#ifndef STREAM_FINDINGS_IO_H
#define STREAM_FINDINGS_IO_H
#include "base/finding.h"
#include "stream/writer.h"

/* Adds the rows of a `finding` table to the set, marked as passed on. */
void findings_read(struct findings *set, struct table *t);

/* Writes a record for each finding that was not passed on, worst first. */
void findings_write(struct writer *w, struct findings *set);

/*
 * Prints each finding above a note once, worst first, and the notes whose code is in `notes`, which
 * ends in NULL or is NULL. It leaves out `except`, which the caller prints as its error.
 * This is for the decoder or the last tool: stages before it only write records.
 */
void report_print(struct findings *set, const char *const *notes, const struct finding *except);

/* Makes the finding an error's text, and returns -1. */
int finding_to_error(const struct finding *f, struct error *err);

/*
 * A decoder's last step for a capture: writes and prints the findings. Fails with the worst one if
 * that is a stop, if it is a loss under --strict, or if trace went in and `nothing_usable` came
 * out.
 */
int report_conclude(struct writer *w, struct findings *set, const char *const *notes,
		    bool nothing_usable, struct error *err);
#endif
