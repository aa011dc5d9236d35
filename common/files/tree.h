/*
 * Files by relative path: those of a folder, or the members of an archive. Paths and links come
 * from strangers, so none may lead outside, and only regular files are opened.
 */
#ifndef FILES_TREE_H
#define FILES_TREE_H
#include "base/hash.h"
#include "files/store.h"

struct tree_member {
	struct store bytes;
	const char *link;  /* the target of a symbolic link, which has no bytes; else NULL */
	bool is_hard_link; /* it shares its bytes with an earlier member */
};

/* All zeros is an archive with no members. */
struct tree {
	char *folder;	     /* with its links resolved; NULL for an archive */
	struct spill spill;  /* holds the members' bytes */
	struct keyset paths; /* of the members, in the archive's order */
	VEC(struct tree_member) members;
	struct arena links;
};

int tree_of_folder(struct tree *t, const char *path, struct error *err);
/* A later member replaces an earlier one of the same path. */
void tree_add(struct tree *t, const char *path, struct tree_member member);
void tree_free(struct tree *t);

/*
 * `path` as seen from the folder `from`, which is "" or ends in a slash, without empty, . and ..
 * parts. NULL if it climbs out of the tree. The caller frees it.
 */
char *tree_join(const char *from, const char *path);

/*
 * The file that a path leads to in an archive, through any links; or NULL. An absolute link starts
 * at the top. If that leads nowhere, it starts at one of the path's leading folders, since a root
 * file system is often packed inside a folder.
 */
const struct tree_member *tree_find(const struct tree *t, const char *path);

/*
 * Opens PATH, or else PATH.zst, PATH.gz or the like with its compression undone. Returns 1 if there
 * is none, and -1 if the file cannot be used.
 */
int tree_open(const struct tree *t, const char *path, struct store *file, struct error *err);
/* The same, but a compressed file is given as it is. */
int tree_open_packed(const struct tree *t, const char *path, struct store *file, struct error *err);
bool tree_has(const struct tree *t, const char *path);

/*
 * Gives `path`, from byte `from` on, the letter case of the file that it then names, if there is
 * one. Fails if there are several. It reads whole lists, so try tree_has first.
 */
int tree_respell(const struct tree *t, char *path, size_t from, struct error *err);
#endif
