/* A collection of files, to be found by name or by build ID: a folder, an archive, a capture's. */
#ifndef IMAGE_SEARCH_FILE_INDEX_H
#define IMAGE_SEARCH_FILE_INDEX_H
#include "files/blob.h"

struct shelf_item {
	const char *name; /* relative to the shelf */
	struct blob *blob;
	uint32_t same_base, same_id; /* the item before it with that key, or KEYSET_NONE */
};

struct shelf_index {
	struct keyset keys;
	VEC(uint32_t) newest;
};

/* All zeros is empty. */
struct shelf {
	const char *path; /* of the folder or archive; NULL if items are added one by one */
	bool is_folder, is_loaded;
	VEC(struct shelf_item) items;
	struct shelf_index bases, ids;
	size_t ids_indexed;
};

void shelf_free(struct shelf *s);
void shelf_add(struct shelf *s, struct blobs *blobs, const char *name, struct blob *b);
/* Lists the folder or unpacks the archive, once. */
int shelf_load(struct shelf *s, struct blobs *blobs, struct error *err);

/* The file with exactly this name, or NULL. */
struct blob *shelf_named(const struct shelf *s, const char *name);
/* The file whose name ends in this relative path, with the least before it. Or NULL. */
struct blob *shelf_ending_in(const struct shelf *s, const char *path);

/* These give the newest item that fits, or NULL; go on with shelf_item. */
const struct shelf_item *shelf_by_base(const struct shelf *s, const char *path);
const struct shelf_item *shelf_by_id(struct shelf *s, struct blobs *blobs, const char *build_id);

static inline const struct shelf_item *shelf_item(const struct shelf *s, uint32_t number)
{
	return number == KEYSET_NONE ? NULL : &s->items.at[number];
}

static inline const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static inline bool path_ends_with(const char *path, const char *end)
{
	size_t len = strlen(path), end_len = strlen(end);

	return len >= end_len && streq(path + len - end_len, end);
}
#endif
