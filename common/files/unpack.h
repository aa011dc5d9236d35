/* Reads tar and zip archives, compressed or not, with libarchive. */
#ifndef FILES_UNPACK_H
#define FILES_UNPACK_H
#include "files/input.h"
#include "files/tree.h"

/* With any but the first two, the error says why. */
enum unpack_result {
	UNPACK_WHOLE,
	UNPACK_UNKNOWN, /* the bytes are no archive, or not compressed */
	UNPACK_DAMAGED, /* what came before the damage was unpacked */
	UNPACK_FAILED = -1,
};

/* Whether to keep a file, given its path and its first bytes. */
typedef bool unpack_filter(const char *path, const void *head, size_t len);

struct unpack_options {
	const char *folder;	       /* where the members go: "", or it ends in a slash */
	unpack_filter *wanted;	       /* NULL keeps all files */
	size_t members_max, names_max; /* names in bytes; files that are not wanted do not count */
};

/* From 512 bytes: whether this is a tar or a zip. */
bool unpack_probe(const uint8_t *bytes, size_t len);

/* Adds the files and links of an archive to a tree. Nothing is written under a member's name. */
enum unpack_result unpack_archive(struct tree *t, struct input *in,
				  const struct unpack_options *options, struct error *err);
/* Appends what compressed input holds to a spill. */
enum unpack_result unpack_compressed(struct input *in, struct spill *to, struct error *err);

/*
 * Unpacks a host file only once in a process, for each filter. The tree is always set, and lasts
 * until the process ends. All such archives share one limit on expansion. Any thread may call it.
 */
enum unpack_result unpack_once(const char *path, unpack_filter *wanted, const struct tree **tree,
			       struct error *err);
#endif
