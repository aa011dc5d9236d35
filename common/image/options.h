/* The options of every tool that needs the traced code. */
#ifndef IMAGE_OPTIONS_H
#define IMAGE_OPTIONS_H
#include "tool/opt.h"

/* All zeros is the default search. */
struct image_options {
	const char *symfs;
	struct opt_list symdirs;
	struct opt_list images;
	const char *kcore;
	bool any_build_id;
};

/* clang-format off */
#define IMAGE_OPTIONS(o) \
	OPT_STRING(0, "symfs", &(o)->symfs, "DIR", "look for the recorded paths under DIR"), \
	OPT_LIST(0, "symdir", &(o)->symdirs, "DIR", "search DIR for files by build ID"), \
	OPT_LIST(0, "image", &(o)->images, "FILE[@ADDR]", "use this ELF, or these bytes at ADDR"), \
	OPT_STRING(0, "kcore", &(o)->kcore, "DIR", "take the kernel from a perf record --kcore folder"), \
	OPT_FLAG(0, "ignore-build-id", &(o)->any_build_id, "use a file even if its build ID differs")
/* clang-format on */
#endif
