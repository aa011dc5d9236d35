/* The names under which a binary and its debug files are looked for. */
#ifndef IMAGE_SEARCH_PATHS_H
#define IMAGE_SEARCH_PATHS_H
#include "image/search/image.h"

/*
 * A search for the binary's own files, or for its separate debug files. The caller sets `offer`.
 * The lists are in the arena.
 */
struct search paths_to_search(struct finder *f, const struct image *image, bool debug_files,
			      struct arena *arena);
#endif
