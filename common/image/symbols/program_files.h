/* The files of this host that a program's code, names and lines come from. */
#ifndef IMAGE_SYMBOLS_PROGRAM_FILES_H
#define IMAGE_SYMBOLS_PROGRAM_FILES_H
#include "files/blob.h"
#include "image/symbols/program.h"

struct program_file {
	const char *role; /* binary, debug, kcore or symbols */
	const char
		*path; /* under which a search finds it among the files that come with a capture */
	const char *from; /* where it is now */

	/* Its bytes are those of the blob, or else in memory. */
	struct blobs *blobs;
	const struct blob *blob;
	const void *bytes;
	uint64_t size;
};

/* As the capture describes it. What is not known is NULL. */
struct traced_kernel {
	const char *release, *arch, *build_id;
};

typedef void program_file_visit(void *arg, const struct program_file *file);

/*
 * Visits them all, but not those that came with the capture. If this host runs the kernel that was
 * traced, its own vDSO and symbols stand in for files that
 * were not found. Returns whether any file, even one that came with the capture, can name its rows.
 */
bool program_each_file(struct program *p, const struct traced_kernel *kernel,
		       program_file_visit *visit, void *arg);
#endif
