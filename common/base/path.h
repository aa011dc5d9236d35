/* Paths as text. Nothing here looks at the file system. */
#ifndef BASE_PATH_H
#define BASE_PATH_H
#include "base/util.h"

/* What follows the last slash of `len` bytes, or all of them if they have none. */
static inline const char *path_base_of(const char *path, size_t len)
{
	const char *slash = len ? memrchr(path, '/', len) : NULL;

	return slash ? slash + 1 : path;
}

static inline const char *path_base(const char *path)
{
	return path_base_of(path, strlen(path));
}

/* The length of what comes before the base, with its slash. */
static inline int path_folder_len(const char *path)
{
	return (int)(path_base(path) - path);
}

static inline bool path_ends_with(const char *path, const char *end)
{
	size_t len = strlen(path), end_len = strlen(end);

	return len >= end_len && streq(path + len - end_len, end);
}
#endif
