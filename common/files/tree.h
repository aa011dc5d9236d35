/*
 * Files by relative path: those of a folder, or the members of an archive. Paths come from the
 * capture, so none may lead outside, and only regular files are opened.
 */
#ifndef FILES_TREE_H
#define FILES_TREE_H
#include "base/hash.h"
#include "files/store.h"

struct tree_member {
	uint64_t at, size; /* in the spool */
	const char *link;  /* for a link, the path that it leads to */
	bool is_alias;	   /* a symbolic link; a hard one is a file in its own right */
};

/* All zeros is an archive with no members. */
struct tree {
	char *folder; /* with its links resolved */
	struct store spool;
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
 * PATH.zst stands in for a PATH that is absent. Returns 1 if there is neither, and -1 if the file
 * cannot be used.
 */
int tree_open(const struct tree *t, const char *path, struct store *file, struct error *err);
bool tree_has(const struct tree *t, const char *path);
/* Whether a path with its links resolved is the tree's folder, or lies in it. */
bool tree_contains(const struct tree *t, const char *real);
/*
 * Gives `path`, from byte `from` on, the letter case of the file that it then names, if there is
 * one. Fails if there are several. It reads whole lists, so try tree_has first.
 */
int tree_respell(const struct tree *t, char *path, size_t from, struct error *err);
/* Exactly this member of an archive, which needs no closing. Returns 1 if there is none. */
int tree_open_member(const struct tree *t, const char *path, struct store *file);
#endif
