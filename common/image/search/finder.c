#include "image/search/finder.h"

#include "base/text.h"
#include "image/search/hex_file.h"
#include "image/search/internal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

const char *finder_format(struct finder *f, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	const char *kept = finder_keep(f, text);

	free(text);
	return kept;
}

/* Rows carry paths to stages that may run in another folder. "/" becomes "". */
static const char *absolute(struct finder *f, const char *path)
{
	char *here = *path == '/' ? NULL : getcwd(NULL, 0);

	while (starts_with(path, "./"))
		path += 2;
	if (here)
		path = finder_format(f, "%s/%s", streq(here, "/") ? "" : here,
				     streq(path, ".") ? "" : path);
	free(here);
	int len = (int)strlen(path);

	while (len && path[len - 1] == '/')
		len--;
	return finder_format(f, "%.*s", len, path);
}

static int add_given(struct finder *f, const char *option, struct error *err)
{
	struct given_image g = { .name = finder_keep(f, option), .address = UNKNOWN };
	const char *at = strrchr(option, '@');

	if (at && access(option, F_OK)) {
		g.name = finder_format(f, "%.*s", (int)(at - option), option);
		if (!text_to_u64(at + 1, &g.address))
			return error_set(
				err,
				"--image %s: no such file, and '%s' is no address (write it as 0x8000)",
				option, at + 1);
	}
	g.blob = blob_on_host(&f->blobs, absolute(f, g.name));
	if (!g.blob && !access(g.name, R_OK))
		return error_set(err, "--image %s: not a regular file", g.name);
	if (!g.blob)
		return error_errno(err, "--image %s", g.name);
	if (!(g.blob = hex_file_as_elf(&f->blobs, g.blob, err)))
		return error_prefix(err, "--image %s", g.name);
	const struct elf_facts *facts = elf_facts(&f->blobs, g.blob);

	if (facts->is_elf && facts->machine != EM_AARCH64 && facts->machine != EM_ARM)
		return error_set(
			err,
			"--image %s: image-mismatch: this ELF file is not for Arm (its machine is %u)",
			g.name, facts->machine);
	VEC_PUSH(&f->given, g);
	file_index_add(&f->places->given, &f->blobs, g.name, g.blob);
	return 0;
}

/* Adds an archive to the places, whole or not. */
static enum unpack_result add_archive(struct finder *f, const char *path, bool any_depth,
				      struct error *err)
{
	struct file_index index;
	enum unpack_result result = file_index_of_archive(&index, &f->blobs, path, false, err);

	index.any_depth = any_depth;
	if (result != UNPACK_UNKNOWN)
		VEC_PUSH(&f->places->indexes, index);
	return result;
}

static int add_place(struct finder *f, const char *option, const char *path, struct error *err)
{
	struct finder_places *p = f->places;
	bool is_symfs = streq(option, "--symfs");
	struct stat st;

	if (stat(path, &st))
		return error_errno(err, "%s %s", option, path);
	const char *place = absolute(f, path);

	if (is_symfs)
		*(S_ISDIR(st.st_mode) ? &p->symfs_folder : &p->symfs_archive) = place;
	else if (S_ISDIR(st.st_mode))
		VEC_PUSH(&p->indexes, file_index_of_folder(place));
	if (S_ISDIR(st.st_mode))
		return 0;
	enum unpack_result result = add_archive(f, place, !is_symfs, err);

	if (result == UNPACK_UNKNOWN)
		error_set(err,
			  "%s %s: neither a folder nor an archive; give one binary with --image",
			  option, path);
	return result ? -1 : 0;
}

static bool is_kcore_file(const char *path, const void *head, size_t len)
{
	const char *base = path_base(path);

	(void)head, (void)len;
	return strstr(base, "kcore") || strstr(base, "kallsyms") || starts_with(base, "modules");
}

struct blob *finder_kcore_file(struct finder *f, const char *path)
{
	struct blob *b = blob_on_host(&f->blobs, path);
	const struct tree *t;
	struct error err;

	if (b || errno != ENOTDIR)
		return b;
	const char *archive = path;

	while (path_folder_len(archive) && access(archive, F_OK))
		archive = finder_format(f, "%.*s", path_folder_len(archive) - 1, archive);
	enum unpack_result result = unpack_once(archive, is_kcore_file, &t, &err);
	const struct tree_member *file = tree_find(t, path + strlen(archive) + 1);

	if (result && result != UNPACK_UNKNOWN)
		blobs_fail(&f->blobs, &err);
	return file ? blob_of_store(&f->blobs, path, finder_keep(f, path), file->bytes) : NULL;
}

/* Takes the folder of `beside`, a path under the --kcore option, if it has a kcore or kallsyms. */
static bool try_kcore_folder(struct finder *f, const char *option, const char *beside)
{
	const char *folder =
		absolute(f, finder_format(f, "%s/%.*s", option, path_folder_len(beside), beside));

	f->places->kcore_folder = folder;
	return finder_kcore_file(f, finder_format(f, "%s/kcore", folder)) ||
	       finder_kcore_file(f, finder_format(f, "%s/kallsyms", folder));
}

static int set_kcore(struct finder *f, const char *path, struct error *err)
{
	const char *member = "";
	const struct tree *t;

	if (access(path, F_OK))
		return error_errno(err, "--kcore %s", path);
	enum unpack_result result = unpack_once(absolute(f, path), is_kcore_file, &t, err);

	if (result && result != UNPACK_UNKNOWN)
		return -1;
	if (try_kcore_folder(f, path, "kcore_dir/") || try_kcore_folder(f, path, ""))
		return 0;
	/* In an archive they may lie under leading folders, but only one kcore can be meant. */
	for (uint32_t i = 0; i < t->members.len; i++) {
		const char *name = keyset_key(&t->paths, i);

		if (path_ends_with(member, "/kcore") && path_ends_with(name, "/kcore"))
			return error_set(err, "--kcore %s: it holds several, such as %s and %s",
					 path, member, name);
		if (path_ends_with(name, "/kcore") ||
		    (!*member && path_ends_with(name, "/kallsyms")))
			member = name;
	}
	if (try_kcore_folder(f, path, member))
		return 0;
	return error_set(err, "--kcore %s: it holds no kcore_dir, kcore or kallsyms", path);
}

int finder_init(struct finder *f, const struct image_options *options, struct error *err)
{
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	*f = (struct finder){ .any_build_id = options->any_build_id,
			      .places = xcalloc(1, sizeof(*f->places)) };
	f->places->given.any_depth = true;
	if (cache && *cache)
		f->places->cache = absolute(f, cache);
	else if (home && *home)
		f->places->cache = absolute(f, finder_format(f, "%s/.debug", home));
	for (size_t i = 0; i < options->images.len; i++)
		if (add_given(f, options->images.at[i], err))
			return -1;
	if (options->symfs && add_place(f, "--symfs", options->symfs, err))
		return -1;
	VEC_EACH(path, &options->symdirs)
		if (add_place(f, "--symdir", *path, err))
			return -1;
	return options->kcore ? set_kcore(f, options->kcore, err) : 0;
}

void finder_forget_capture(struct finder *f)
{
	file_index_free(&f->places->carried);
	evidence_set_free(&f->places->evidence);
	f->places->arriving = NULL;
	keyset_free(&f->places->kernel.names);
	VEC_FREE(&f->places->kernel.maps);
	VEC_EACH(known, &f->places->kernel.lists)
		kallsyms_summary_free(&known->summary);
	VEC_FREE(&f->places->kernel.lists);
	f->places->kernel = (struct kernel_maps){ 0 };
}

void finder_free(struct finder *f)
{
	finder_forget_capture(f);
	VEC_EACH(index, &f->places->indexes)
		file_index_free(index);
	VEC_EACH(index, &f->places->sources)
		file_index_free(index);
	VEC_FREE(&f->places->indexes);
	VEC_FREE(&f->places->sources);
	VEC_FREE(&f->places->kernel_doubts);
	file_index_free(&f->places->given);
	free(f->places);
	VEC_FREE(&f->given);
	keyset_free(&f->strings);
	blobs_free(&f->blobs);
}

static int learn_memory(struct finder *f, const struct sideband_memory *piece, struct error *err)
{
	struct blob **arriving = &f->places->arriving;

	if (!piece->name)
		return error_set(err, "a memory record has no name");
	if (piece->off == 0) {
		if (!(*arriving = blob_start(&f->blobs, piece->name, NULL, err)))
			return -1;
		file_index_add(&f->places->carried, &f->blobs, piece->name, *arriving);
	} else if (!*arriving || *arriving != f->blobs.growing || (*arriving)->size != piece->off ||
		   !streq((*arriving)->name, piece->name)) {
		return error_set(
			err,
			"the memory records of %s are out of order or incomplete at byte %" PRIu64
			"; do not filter or sort them",
			piece->name, piece->off);
	}
	if (blob_append(&f->blobs, piece->data, piece->len, err))
		return -1;
	/* The captures of an archive each bring the same libraries. */
	if ((*arriving)->size == piece->size)
		blob_finish(&f->blobs);
	return 0;
}

static void learn_kernel_map(struct finder *f, const struct sideband_map *map)
{
	struct kernel_maps *kernel = &f->places->kernel;
	enum dso_kind kind = dso_kind(map->dso);
	uint64_t base = map->start;

	if (!dso_in_kernel(kind))
		return;
	if (kind == DSO_KERNEL) {
		kernel->dso = finder_keep(f, map->dso);
		kernel->build_id = finder_keep(f, map->build_id);
		kernel->file = finder_keep(f, map->file);
		/* simpleperf leaves the symbol's address out: there the map starts at it. */
		if (map->off && map->off != UNKNOWN)
			base = map->off;
	}
	uint32_t number = keyset_add(&kernel->names, map->dso, strlen(map->dso), NULL);

	if (number == kernel->maps.len)
		VEC_PUSH(&kernel->maps, (struct kernel_map){ 0 });
	kernel->maps.at[number] = (struct kernel_map){ base, map->end };
	kernel->erratum_843419 |= map->erratum_843419;
}

int finder_learn(struct finder *f, const struct sideband *s, struct error *err)
{
	if (s->kind == SIDEBAND_MEMORY)
		return learn_memory(f, &s->memory, err);
	if (s->kind == SIDEBAND_MAP && s->map.pid < 0 && s->map.dso && !s->map.dump)
		learn_kernel_map(f, &s->map);
	return 0;
}

uint64_t finder_kernel_base(const struct finder *f, const char *dso)
{
	uint32_t number = keyset_find(&f->places->kernel.names, dso, strlen(dso));

	return number == KEYSET_NONE ? UNKNOWN : f->places->kernel.maps.at[number].base;
}

struct file_index *finder_archive(struct finder *f, const char *path)
{
	struct error err;

	VEC_EACH(index, &f->places->indexes)
		if (index->tree && streq(index->path, path))
			return index;
	enum unpack_result result = add_archive(f, finder_keep(f, path), false, &err);

	if (result == UNPACK_UNKNOWN)
		return NULL;
	if (result)
		blobs_fail(&f->blobs, &err);
	return &f->places->indexes.at[f->places->indexes.len - 1];
}

int image_options_check(const struct image_options *options, struct error *err)
{
	struct finder f;
	int status = finder_init(&f, options, err);

	finder_free(&f);
	return status;
}

bool finder_has_carried(const struct finder *f)
{
	return f->places->carried.items.len;
}
