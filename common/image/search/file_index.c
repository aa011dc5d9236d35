#include "image/search/file_index.h"

#include "files/unpack.h"
#include "image/search/elffile.h"

#include <dirent.h>
#include <sys/stat.h>

enum { FOLDER_DEPTH_MAX = 64 };

static void index_free(struct file_index_keys *index)
{
	keyset_free(&index->keys);
	VEC_FREE(&index->newest);
}

/* Returns the item that was the newest with this key. */
static uint32_t index_add(struct file_index_keys *index, const char *key, size_t len, size_t item)
{
	uint32_t number = keyset_add(&index->keys, key, len, NULL);

	if (number == index->newest.len)
		VEC_PUSH(&index->newest, KEYSET_NONE);
	uint32_t before = index->newest.at[number];

	index->newest.at[number] = (uint32_t)item;
	return before;
}

static uint32_t index_find(const struct file_index_keys *index, const char *key, size_t len)
{
	uint32_t number = keyset_find(&index->keys, key, len);

	return number == KEYSET_NONE ? number : index->newest.at[number];
}

void file_index_free(struct file_index *s)
{
	VEC_FREE(&s->items);
	index_free(&s->bases);
	index_free(&s->ids);
	*s = (struct file_index){ 0 };
}

void file_index_add(struct file_index *s, struct blobs *blobs, const char *name, struct blob *b)
{
	while (starts_with(name, "./") || *name == '/')
		name++;
	const char *base = path_base(name);
	struct file_index_item item = {
		.name = arena_copy(&blobs->arena, name, strlen(name)),
		.blob = b,
		.same_base = index_add(&s->bases, base, strlen(base), s->items.len),
		.same_id = KEYSET_NONE,
	};

	VEC_PUSH(&s->items, item);
}

/* A source tree may hold a million files, so a shelf keeps only those that could be asked for. */
static bool is_worth_keeping(const char *name, const void *head, size_t len)
{
	const char *base = path_base(name);

	return (len >= SELFMAG && memcmp(head, ELFMAG, SELFMAG) == 0) || streq(base, "kallsyms") ||
	       strstr(base, ".ko.") || (starts_with(base, "perf-") && path_ends_with(base, ".map"));
}

bool file_index_wants(const char *path)
{
	char head[SELFMAG];

	return is_worth_keeping(path, head, unpack_peek(path, head, sizeof(head)));
}

static void add_host_file(struct file_index *s, struct blobs *blobs, const char *path)
{
	const char *name = path + strlen(s->path);
	char head[SELFMAG];
	size_t len = unpack_peek(path, head, sizeof(head));
	struct blob *b = is_worth_keeping(name, head, len) ? blob_on_host(blobs, path) : NULL;

	if (b)
		file_index_add(s, blobs, name, b);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/* Links to files count, but links to folders are not followed. */
static void list_folder(struct file_index *s, struct blobs *blobs, const char *folder,
			unsigned depth)
{
	struct dirent **entries;
	int count = depth < FOLDER_DEPTH_MAX ? scandir(folder, &entries, NULL, by_name) : -1;
	struct stat st;

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		char *path = xasprintf("%s/%s", folder, name);

		if (!streq(name, ".") && !streq(name, "..") && !lstat(path, &st)) {
			if (S_ISDIR(st.st_mode))
				list_folder(s, blobs, path, depth + 1);
			else
				add_host_file(s, blobs, path);
		}
		free(path);
		free(entries[i]);
	}
	if (count >= 0)
		free((void *)entries);
}

static void add_member(void *files, struct blobs *blobs, const char *name, struct blob *b)
{
	file_index_add(files, blobs, name, b);
}

int file_index_load(struct file_index *s, struct blobs *blobs, struct error *err)
{
	if (s->is_loaded || !s->path)
		return 0;
	s->is_loaded = true;
	if (!s->is_folder)
		return unpack_archive(blobs, s->path, is_worth_keeping, add_member, s, err);
	list_folder(s, blobs, s->path, 0);
	return 0;
}

const struct file_index_item *file_index_by_base(const struct file_index *s, const char *path)
{
	const char *base = path_base(path);

	return file_index_item(s, index_find(&s->bases, base, strlen(base)));
}

struct blob *file_index_named(const struct file_index *s, const char *name)
{
	while (starts_with(name, "./") || *name == '/')
		name++;
	for (const struct file_index_item *i = file_index_by_base(s, name); i;
	     i = file_index_item(s, i->same_base))
		if (streq(i->name, name))
			return i->blob;
	return NULL;
}

struct blob *file_index_ending_in(const struct file_index *s, const char *path)
{
	const struct file_index_item *best = NULL;

	path += strspn(path, "/");
	for (const struct file_index_item *i = file_index_by_base(s, path); i;
	     i = file_index_item(s, i->same_base)) {
		if (!path_ends_with(i->name, path))
			continue;
		size_t before = strlen(i->name) - strlen(path);

		if ((!before || i->name[before - 1] == '/') &&
		    (!best || strlen(i->name) < strlen(best->name)))
			best = i;
	}
	return best ? best->blob : NULL;
}

const struct file_index_item *file_index_by_id(struct file_index *s, struct blobs *blobs,
					       const char *build_id)
{
	for (; s->ids_indexed < s->items.len; s->ids_indexed++) {
		struct file_index_item *item = &s->items.at[s->ids_indexed];
		const char *id = elf_facts(blobs, item->blob)->build_id;

		if (id)
			item->same_id = index_add(&s->ids, id, build_id_length(id), s->ids_indexed);
	}
	return file_index_item(s, index_find(&s->ids, build_id, build_id_length(build_id)));
}
