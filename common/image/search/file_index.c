/* Lists folders and archives, and finds files in the lists. */
#include "base/file.h"
#include "image/search/internal.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_DEPTH_MAX = 64, LEADING_FOLDERS_MAX = 8 };

/* Returns the item that was the newest with this key. */
static uint32_t keys_add(struct file_index_keys *k, const char *key, size_t len, size_t item)
{
	uint32_t number = keyset_add(&k->keys, key, len, NULL);

	if (number == k->newest.len)
		VEC_PUSH(&k->newest, KEYSET_NONE);
	uint32_t before = k->newest.at[number];

	k->newest.at[number] = (uint32_t)item;
	return before;
}

static uint32_t keys_find(const struct file_index_keys *k, const char *key, size_t len)
{
	uint32_t number = keyset_find(&k->keys, key, len);

	return number == KEYSET_NONE ? number : k->newest.at[number];
}

void file_index_free(struct file_index *index)
{
	VEC_FREE(&index->members);
	VEC_FREE(&index->items);
	keyset_free(&index->bases.keys);
	VEC_FREE(&index->bases.newest);
	keyset_free(&index->ids.keys);
	VEC_FREE(&index->ids.newest);
	*index = (struct file_index){ 0 };
}

void file_index_add(struct file_index *index, struct blobs *blobs, const char *name, struct blob *b)
{
	while (starts_with(name, "./") || *name == '/')
		name++;
	const char *base = path_base(name);
	struct file_index_item item = {
		.name = arena_copy(&blobs->arena, name, strlen(name)),
		.blob = b,
		.same_base = keys_add(&index->bases, base, strlen(base), index->items.len),
		.same_id = KEYSET_NONE,
	};

	VEC_PUSH(&index->items, item);
}

/* A source tree may hold a million files, so an index has only those that could be asked for. */
static bool is_binary(const char *path, const void *head, size_t len)
{
	const char *base = path_base(path);

	return input_has_magic(head, len, ELFMAG) || streq(base, "kallsyms") ||
	       path_ends_with(base, ".apk") || strstr(base, ".ko.") ||
	       (starts_with(base, "perf-") && path_ends_with(base, ".map"));
}

/* An archive may also be a symfs, with packages in it, and links to a kallsyms of another name. */
static bool is_binary_member(const char *path, const void *head, size_t len)
{
	return is_binary(path, head, len) || dso_is_package(path) ||
	       strstr(path_base(path), "kallsyms");
}

static bool is_other_member(const char *path, const void *head, size_t len)
{
	return !is_binary_member(path, head, len);
}

/* `blobs` hears of a file that cannot be read, unless it is NULL. */
static bool is_binary_file(struct blobs *blobs, const char *path)
{
	char head[SELFMAG];
	int fd = file_open_regular(path, NULL);
	ssize_t len = fd < 0 ? -1 : file_read_at(fd, head, sizeof(head), 0);

	if (len < 0 && blobs)
		blobs_note_error(blobs, path);
	if (fd >= 0)
		close(fd);
	return is_binary(path, head, (size_t)MAX(len, 0));
}

bool image_symdir_lists(const char *path)
{
	return is_binary_file(NULL, path);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/* Links to files count, but links to folders are not followed. */
static void list_folder(struct file_index *index, struct blobs *blobs, const char *folder,
			unsigned depth)
{
	struct dirent **entries;
	int count = depth < FOLDER_DEPTH_MAX ? scandir(folder, &entries, NULL, by_name) : -1;
	struct blob *b;
	struct stat st;

	if (count < 0 && depth < FOLDER_DEPTH_MAX)
		blobs_note_error(blobs, folder);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		char *path = xasprintf("%s/%s", folder, name);

		if (!streq(name, ".") && !streq(name, "..")) {
			if (lstat(path, &st))
				blobs_note_error(blobs, path);
			else if (S_ISDIR(st.st_mode))
				list_folder(index, blobs, path, depth + 1);
			else if (is_binary_file(blobs, path) && (b = blob_on_host(blobs, path)))
				file_index_add(index, blobs, path + strlen(index->path), b);
		}
		free(path);
		free(entries[i]);
	}
	if (count >= 0)
		free((void *)entries);
}

struct file_index file_index_of_folder(const char *path)
{
	return (struct file_index){ .path = path, .any_depth = true, .needs_listing = true };
}

void file_index_list(struct file_index *index, struct blobs *blobs)
{
	if (index->needs_listing)
		list_folder(index, blobs, index->path, 0);
	index->needs_listing = false;
}

static struct blob *member_at(const struct file_index *index, const char *path)
{
	const struct tree_member *file = tree_find(index->tree, path);

	return file ? index->members.at[file - index->tree->members.at] : NULL;
}

enum unpack_result file_index_of_archive(struct file_index *index, struct blobs *blobs,
					 const char *path, bool sources, struct error *err)
{
	const struct tree *t;
	enum unpack_result result =
		unpack_once(path, sources ? is_other_member : is_binary_member, &t, err);

	*index = (struct file_index){ .path = path, .tree = t };
	for (uint32_t i = 0; i < t->members.len; i++) {
		char *name = xasprintf("%s(%s)", path, (const char *)keyset_key(&t->paths, i));

		VEC_PUSH(&index->members,
			 t->members.at[i].link
				 ? NULL
				 : blob_of_store(blobs, name, path, t->members.at[i].bytes));
		free(name);
	}
	for (uint32_t i = 0; i < t->members.len; i++) {
		struct blob *b = member_at(index, keyset_key(&t->paths, i));

		if (b)
			file_index_add(index, blobs, keyset_key(&t->paths, i), b);
	}
	return result;
}

const struct file_index_item *file_index_by_base(const struct file_index *index, const char *path)
{
	const char *base = path_base(path);

	return file_index_item(index, keys_find(&index->bases, base, strlen(base)));
}

struct blob *file_index_named(const struct file_index *index, const char *name)
{
	while (starts_with(name, "./") || *name == '/')
		name++;
	for (const struct file_index_item *i = file_index_by_base(index, name); i;
	     i = file_index_item(index, i->same_base))
		if (streq(i->name, name))
			return i->blob;
	return NULL;
}

/* A path ends at an item of its base name, whatever its links. So try the folders of those. */
struct blob *file_index_ending_in(const struct file_index *index, const char *path)
{
	struct blob *best = NULL;
	size_t best_len = SIZE_MAX;

	path += strspn(path, "/");
	for (const struct file_index_item *i = file_index_by_base(index, path); i;
	     i = file_index_item(index, i->same_base))
		for (size_t len = 0, depth = 0; len < best_len; depth++) {
			struct blob *b = streq(i->name + len, path) ? i->blob : NULL;

			if (!b && index->tree && depth <= LEADING_FOLDERS_MAX) {
				char *whole = xasprintf("%.*s%s", (int)len, i->name, path);

				b = member_at(index, whole);
				free(whole);
			}
			if (b) {
				best = b;
				best_len = len;
			}
			len += strcspn(i->name + len, "/");
			if (!i->name[len++])
				break;
		}
	return best;
}

const struct file_index_item *file_index_by_id(struct file_index *index, struct blobs *blobs,
					       const char *build_id)
{
	for (; index->ids_indexed < index->items.len; index->ids_indexed++) {
		struct file_index_item *item = &index->items.at[index->ids_indexed];
		const char *id = elf_facts(blobs, item->blob)->build_id;

		if (id)
			item->same_id =
				keys_add(&index->ids, id, build_id_length(id), index->ids_indexed);
	}
	return file_index_item(index, keys_find(&index->ids, build_id, build_id_length(build_id)));
}
