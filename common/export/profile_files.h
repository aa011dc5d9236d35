/* Puts finished profiles in their files: whole, or not at all. */
#ifndef EXPORT_PROFILE_FILES_H
#define EXPORT_PROFILE_FILES_H
#include "base/buf.h"
#include "base/error.h"

struct output {
	const char *dso, *build_id;
	struct buf text;
};

/* Whether -o asks for a file for each binary. `path` may be NULL. */
bool output_is_folder(const char *path);

/* To one file. NULL and "-" mean standard output. */
int output_to_file(const char *path, const struct buf *text, struct error *err);
/* Makes the folder if need be, and lists the files' paths on standard output. */
int output_to_folder(const char *folder, const char *suffix, const struct output *outputs,
		     size_t count, struct error *err);
#endif
