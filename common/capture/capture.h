/*
 * Reads a capture in any form, and repairs the order of its records. A handler gets the metadata
 * first, and then the context ahead of each fragment of trace.
 *
 * Where records have times and the input is not live, all context comes before the first fragment,
 * and users tell by time what applied. Otherwise it comes in file order, between the fragments.
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H
#include "base/capture_info.h"
#include "base/finding.h"
#include "base/sideband.h"
#include "files/fragment.h"

struct capture_options {
	enum capture_trace wanted; /* the other kind is a failure that names the right tool */
	bool raw;		   /* the input is a bare buffer: one fragment */
	bool one_of_many;	   /* name even a lone capture, as if other files were given too */
	bool whole_payloads;	   /* a fragment for each AUXTRACE payload, padding and all */
	bool keep_fragments;	   /* copies of fragments stay readable until `end` returns */
	bool takes_pieces;	   /* of a bare buffer in a pipe, as they come; it needs `stall` */
	bool kind_only;		   /* stop at `begin`, soon; of its info only `trace` is sure */
};

/* Each returns 0 or -1, and may be NULL. */
struct capture_handler {
	int (*begin)(void *arg, const struct capture_info *info, struct error *err);
	int (*sideband)(void *arg, const struct sideband *s, struct error *err);
	int (*hwid)(void *arg, int32_t cpu, uint64_t value, uint64_t offset, struct error *err);
	int (*fragment)(void *arg, const struct fragment *f, struct error *err);
	/*
	 * Called for every capture, even one that fails before `begin`. `findings` holds what the
	 * reader found; the handler may add to it. With a `failure`, write what there is and do not
	 * report it: capture_read returns it.
	 */
	int (*end)(void *arg, struct findings *findings, const struct error *failure,
		   struct error *err);
	/* In place of `begin`, for a perf.data that has no trace: how it was recorded. */
	void (*untraced)(void *arg, const struct capture_info *info);
	/* Live input is idle: write what is held back. */
	void (*stall)(void *arg);
};

/*
 * Reads each capture in the files, or in standard input if there are none. After a bad capture it
 * goes on to the next, and at the end fails with the first error.
 */
int capture_read(char **files, const struct capture_options *options,
		 const struct capture_handler *handler, void *arg, struct error *err);

/*
 * Which kind of trace the first capture in a file holds, and unless `is_snapshot` is NULL, whether
 * a debugger saved it. It reads only the start of a perf.data.
 */
int capture_kind(const char *path, enum capture_trace *kind, bool *is_snapshot, struct error *err);

/* For a folder capture or its main file: the folder's real path, to be freed. Else NULL. */
char *capture_folder_of(const char *path);
#endif
