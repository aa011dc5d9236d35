/* A collection of files, to be found by name or by build ID: a folder, an archive, a capture's. */
#ifndef IMAGE_SEARCH_FILE_INDEX_H
#define IMAGE_SEARCH_FILE_INDEX_H
#include "base/path.h"
#include "files/blob.h"

struct file_index_item {
	const char *name; /* relative to the shelf */
	struct blob *blob;
	uint32_t same_base, same_id; /* the item before it with that key, or KEYSET_NONE */
};

struct file_index_keys {
	struct keyset keys;
	VEC(uint32_t) newest;
};

/* All zeros is empty. */
struct file_index {
	const char *path; /* of the folder or archive; NULL if items are added one by one */
	bool is_folder, is_loaded;
	VEC(struct file_index_item) items;
	struct file_index_keys bases, ids;
	size_t ids_indexed;
};

/* Whether a --symdir would list this host file. */
bool file_index_wants(const char *path);

void file_index_free(struct file_index *s);
void file_index_add(struct file_index *s, struct blobs *blobs, const char *name, struct blob *b);
/* Lists the folder or unpacks the archive, once. */
int file_index_load(struct file_index *s, struct blobs *blobs, struct error *err);

/* The file with exactly this name, or NULL. */
struct blob *file_index_named(const struct file_index *s, const char *name);
/* The file whose name ends in this relative path, with the least before it. Or NULL. */
struct blob *file_index_ending_in(const struct file_index *s, const char *path);

/* These give the newest item that fits, or NULL; go on with file_index_item. */
const struct file_index_item *file_index_by_base(const struct file_index *s, const char *path);
const struct file_index_item *file_index_by_id(struct file_index *s, struct blobs *blobs,
					       const char *build_id);

static inline const struct file_index_item *file_index_item(const struct file_index *s,
							    uint32_t number)
{
	return number == KEYSET_NONE ? NULL : &s->items.at[number];
}

#endif
