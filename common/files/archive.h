/* Unpacks a tar or zip archive into a tree. Its bytes go to one temporary file without a name. */
#ifndef FILES_ARCHIVE_H
#define FILES_ARCHIVE_H
#include "files/tree.h"

enum archive_result {
	ARCHIVE_FAILED = -1,
	ARCHIVE_WHOLE,
	ARCHIVE_DAMAGED, /* the tree has what came before, and the error says why no more */
};

/* Puts the members under `folder`, which is "" or ends in a slash. */
enum archive_result archive_unpack(struct tree *t, const char *folder, struct input *in,
				   struct error *err);
#endif
