/*
 * Files from the servers in DEBUGINFOD_URLS. elfutils' own client, debuginfod-find, fetches and
 * caches them. Its library would double the start-up time of every stage.
 */
#ifndef IMAGE_SEARCH_DEBUGINFOD_H
#define IMAGE_SEARCH_DEBUGINFOD_H
#include "image/search/finder.h"

/*
 * `what` is "executable", "debuginfo" or "source", and only the last takes a `path`. Returns NULL
 * if no server is named, or none has the file.
 */
struct blob *debuginfod_fetch(struct finder *f, const char *what, const char *build_id,
			      const char *path);
#endif
