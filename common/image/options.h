/* Where the user says that the traced code may be found. */
#ifndef IMAGE_OPTIONS_H
#define IMAGE_OPTIONS_H
#include "base/mem.h"

/* All zeros is the default search. */
struct image_options {
	const char *symfs;
	struct string_list symdirs;
	struct string_list images;
	const char *kcore;
	bool any_build_id;
};
#endif
