/*
 * A file's home is the innermost folder around it that holds a capture. Files are listed under
 * these keys:
 *
 *	id HOME ID	those with that build ID, one of each size
 *	name HOME STEM	those whose base name has that stem
 *	rest HOME	those that no mapping names: kallsyms, a kernel, shared DWARF
 *
 * A capture looks in the homes around it, and under ANY_HOME only for what those lack. The lists
 * err on the generous side: common/image/search chooses among what arrives.
 */
#include "capture/code_index.h"

#include "base/path.h"
#include "image/search/dso.h"
#include "image/search/elffile.h"

#define ANY_HOME UINT32_MAX

struct code_file {
	const char *path;
	uint64_t size;
	uint32_t home;
	const struct elf_facts *facts;
	uint64_t taken_by; /* the latest capture that needed it */
};

struct file_list {
	VEC(uint32_t) files;
	bool has_code; /* not just debug files */
	uint64_t taken_by;
};

struct code_index {
	const struct tree *tree;
	struct blobs blobs;
	struct keyset homes, keys;
	struct keyset copies; /* each home, build ID and size that is listed */
	VEC(struct code_file) files;
	VEC(struct file_list) lists; /* one for each key */

	uint64_t capture;	    /* the current one, from 1 */
	VEC(uint32_t) near;	    /* the homes around it */
	struct keyset taken_copies; /* each build ID and size that it has */
	struct buf key;
};

struct code_index *code_index_new(const struct tree *tree)
{
	struct code_index *index = xcalloc(1, sizeof(*index));

	index->tree = tree;
	code_index_add_home(index, "", 0);
	return index;
}

void code_index_free(struct code_index *index)
{
	if (!index)
		return;
	VEC_EACH(list, &index->lists)
		VEC_FREE(&list->files);
	VEC_FREE(&index->lists);
	VEC_FREE(&index->files);
	VEC_FREE(&index->near);
	keyset_free(&index->homes);
	keyset_free(&index->keys);
	keyset_free(&index->copies);
	keyset_free(&index->taken_copies);
	buf_free(&index->key);
	blobs_free(&index->blobs);
	free(index);
}

void code_index_add_home(struct code_index *index, const char *path, size_t len)
{
	keyset_add(&index->homes, path, len, NULL);
}

/* Sets `near` to the homes around a path, the innermost last. */
static void find_homes(struct code_index *index, const char *path)
{
	index->near.len = 0;
	for (size_t len = 0; len == 0 || path[len - 1]; len += strcspn(path + len, "/") + 1) {
		uint32_t home = keyset_find(&index->homes, path, len);

		if (home != KEYSET_NONE)
			VEC_PUSH(&index->near, home);
	}
}

/* Each key lasts until the next is made. */
#define KEY(index, ...) \
	((index)->key.len = 0, buf_printf(&(index)->key, __VA_ARGS__), &(index)->key)

static const struct buf *id_key(struct code_index *index, uint32_t home, const char *id)
{
	return KEY(index, "id %" PRIu32 " %.*s", home, (int)build_id_length(id), id);
}

/* Files of one build ID and size are copies. Returns whether this is the first in the set. */
static bool add_copy(struct code_index *index, struct keyset *set, uint32_t home,
		     const struct code_file *file)
{
	const struct buf *key =
		KEY(index, "%" PRIu32 " %s %" PRIu64, home, file->facts->build_id, file->size);
	bool added;

	keyset_add(set, key->at, key->len, &added);
	return added;
}

/* All spellings of a name share a stem: [vdso] and vdso.so; app, app.debug and "app (deleted)". */
static const struct buf *name_key(struct code_index *index, uint32_t home, const char *path)
{
	const char *stem = path_base(path);

	stem += *stem == '[';
	return KEY(index, "name %" PRIu32 " %.*s", home, (int)strcspn(stem, ". ]"), stem);
}

static const struct buf *rest_key(struct code_index *index, uint32_t home)
{
	return KEY(index, "rest %" PRIu32, home);
}

static void list_last_file(struct code_index *index, const struct buf *key)
{
	uint32_t number = keyset_add(&index->keys, key->at, key->len, NULL);
	uint32_t file = (uint32_t)index->files.len - 1;

	if (number == index->lists.len)
		VEC_PUSH(&index->lists, (struct file_list){ 0 });
	VEC_PUSH(&index->lists.at[number].files, file);
	index->lists.at[number].has_code |= !index->files.at[file].facts->debug_only;
}

static bool has_own_name(const char *base, const struct elf_facts *facts)
{
	if (strstr(base, "vmlinux"))
		return false;
	return facts->type == ET_EXEC || facts->type == ET_DYN || strstr(base, ".ko") ||
	       dso_is_package(base) || path_ends_with(base, ".map");
}

/* A file that cannot be opened has no facts. Its failure is told when a capture takes it. */
void code_index_add_file(struct code_index *index, const char *path)
{
	struct store bytes = { 0 };
	struct error ignored;

	tree_open(index->tree, path, &bytes, &ignored);
	find_homes(index, path);
	const struct code_file file = {
		.path = path,
		.size = bytes.size,
		.home = index->near.at[index->near.len - 1],
		.facts = elf_facts(&index->blobs, blob_of_store(&index->blobs, path, NULL, bytes)),
	};
	const uint32_t homes[] = { file.home, ANY_HOME };

	store_close(&bytes);
	VEC_PUSH(&index->files, file);
	for (size_t i = 0; i < COUNT_OF(homes); i++) {
		list_last_file(index, name_key(index, homes[i], path));
		if (file.facts->build_id && add_copy(index, &index->copies, homes[i], &file))
			list_last_file(index, id_key(index, homes[i], file.facts->build_id));
	}
	if (!has_own_name(path_base(path), file.facts))
		list_last_file(index, rest_key(index, file.home));
}

struct request {
	uint32_t file;
	bool by_id; /* any copy of it would do */
};

typedef VEC(struct request) file_queue;

/* Queues the files under a key. Returns their list, or NULL if there are none. */
static const struct file_list *ask(struct code_index *index, const struct buf *key, bool by_id,
				   file_queue *queue)
{
	uint32_t number = keyset_find(&index->keys, key->at, key->len);
	struct file_list *list = number == KEYSET_NONE ? NULL : &index->lists.at[number];

	if (!list || list->taken_by == index->capture)
		return list;
	list->taken_by = index->capture;
	VEC_EACH(file, &list->files)
		VEC_PUSH(queue, (struct request){ *file, by_id });
	return list;
}

static void ask_name(struct code_index *index, const char *path, file_queue *queue)
{
	bool found = false;

	VEC_EACH(home, &index->near)
		found |= ask(index, name_key(index, *home, path), false, queue) != NULL;
	if (!found)
		ask(index, name_key(index, ANY_HOME, path), false, queue);
}

/* Returns whether the archive has the code of that build. */
static bool ask_id(struct code_index *index, const char *id, file_queue *queue)
{
	for (size_t i = index->near.len; i-- > 0;)
		ask(index, id_key(index, index->near.at[i], id), true, queue);
	const struct file_list *all = ask(index, id_key(index, ANY_HOME, id), true, queue);

	return all && all->has_code;
}

static void ask_mapped(struct code_index *index, const struct sideband_map *map, file_queue *queue)
{
	const char *entry = dso_package_entry(map->dso);

	if (map->build_id && ask_id(index, map->build_id, queue))
		return;
	ask_name(index, map->dso, queue);
	if (map->file)
		ask_name(index, map->file, queue);
	if (entry) {
		char *package = xmemdup(map->dso, (size_t)(entry - strlen("!/") - map->dso));

		ask_name(index, package, queue);
		free(package);
	}
}

/* A file brings along its debug files, and what its home has that no mapping names. */
static void take(struct code_index *index, file_queue *queue, struct string_list *needed)
{
	for (size_t i = 0; i < queue->len; i++) {
		struct code_file *file = &index->files.at[queue->at[i].file];
		bool has_copy = file->facts->build_id &&
				!add_copy(index, &index->taken_copies, ANY_HOME, file);

		if (file->taken_by == index->capture || (has_copy && queue->at[i].by_id))
			continue;
		file->taken_by = index->capture;
		VEC_PUSH(needed, file->path);
		if (file->facts->build_id)
			ask_id(index, file->facts->build_id, queue);
		if (file->facts->debug_link)
			ask_name(index, file->facts->debug_link, queue);
		ask(index, rest_key(index, file->home), false, queue);
	}
	VEC_FREE(queue);
}

void code_index_begin(struct code_index *index, const char *place, struct string_list *needed)
{
	file_queue queue = { 0 };

	index->capture++;
	keyset_clear(&index->taken_copies);
	find_homes(index, place);
	VEC_EACH(home, &index->near)
		ask(index, rest_key(index, *home), false, &queue);
	take(index, &queue, needed);
}

void code_index_follow(struct code_index *index, const struct sideband *s,
		       struct string_list *needed)
{
	file_queue queue = { 0 };

	if (s->kind != SIDEBAND_MAP && s->kind != SIDEBAND_TASK)
		return;
	/* A forked process has code without any mapping of its own. */
	char *perf_map =
		xasprintf(DSO_PERF_MAP, s->kind == SIDEBAND_MAP ? s->map.pid : s->task.pid);

	ask_name(index, perf_map, &queue);
	free(perf_map);
	if (s->kind == SIDEBAND_MAP && s->map.dso)
		ask_mapped(index, &s->map, &queue);
	take(index, &queue, needed);
}
