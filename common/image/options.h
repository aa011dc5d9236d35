/* Where the user says that the traced code may be found. */
#ifndef IMAGE_OPTIONS_H
#define IMAGE_OPTIONS_H
#include "base/error.h"
#include "base/mem.h"

/* All zeros is the default search. */
struct image_options {
	const char *symfs;
	struct string_list symdirs;
	struct string_list images;
	const char *kcore;
	bool any_build_id;
};

/* Fails if an option names something that cannot be used. Archives stay unpacked for later. */
int image_options_check(const struct image_options *options, struct error *err);
/* Whether a --symdir would list this host file. */
bool image_symdir_lists(const char *path);
#endif
