#include "image/search/finder.h"

#include "base/text.h"
#include "files/unpack.h"
#include "image/search/dso.h"
#include "image/search/elffile.h"

#include <sys/stat.h>
#include <unistd.h>

/* Rows carry paths to stages that may run in another folder. "/" becomes "". */
static const char *absolute(struct finder *f, const char *path)
{
	char *here = *path == '/' ? NULL : getcwd(NULL, 0);

	while (starts_with(path, "./"))
		path += 2;
	char *whole = here ? xasprintf("%s/%s", streq(here, "/") ? "" : here,
				       streq(path, ".") ? "" : path)
			   : xstrdup(path);

	for (size_t len = strlen(whole); len && whole[len - 1] == '/'; len--)
		whole[len - 1] = '\0';
	const char *kept = finder_keep(f, whole);

	free(whole);
	free(here);
	return kept;
}

static int add_given(struct finder *f, const char *option, struct error *err)
{
	struct given_image g = { .name = finder_keep(f, option), .address = UNKNOWN };
	const char *at = strrchr(option, '@');

	if (at && access(option, F_OK)) {
		char *name = xmemdup(option, (size_t)(at - option));

		g.name = finder_keep(f, name);
		free(name);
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
	const struct elf_facts *facts = elf_facts(&f->blobs, g.blob);

	if (facts->is_elf && facts->machine != EM_AARCH64 && facts->machine != EM_ARM)
		return error_set(
			err,
			"--image %s: image-mismatch: this ELF file is not for Arm (its machine is %u)",
			g.name, facts->machine);
	VEC_PUSH(&f->given, g);
	file_index_add(&f->given_files, &f->blobs, g.name, g.blob);
	return 0;
}

/* Returns 1 for a folder, 0 for an archive, which it unpacks, or -1. */
static int check_place(struct finder *f, const char *option, const char *path, struct error *err)
{
	struct stat st;

	if (stat(path, &st))
		return error_errno(err, "%s %s", option, path);
	if (S_ISDIR(st.st_mode))
		return 1;
	if (!unpack_is_archive(path))
		return error_set(
			err, "%s %s: neither a folder nor an archive; give one binary with --image",
			option, path);
	VEC_PUSH(&f->indexes, (struct file_index){ .path = absolute(f, path) });
	return file_index_load(&f->indexes.at[f->indexes.len - 1], &f->blobs, err);
}

static int set_kcore(struct finder *f, const char *path, struct error *err)
{
	static const char *const layouts[] = { "/kcore_dir", "" };
	struct stat st;

	if (stat(path, &st))
		return error_errno(err, "--kcore %s", path);
	for (unsigned i = 0; i < COUNT_OF(layouts) && !f->kcore_folder; i++) {
		char *folder = xasprintf("%s%s", path, layouts[i]);
		char *kcore = xasprintf("%s/kcore", folder),
		     *kallsyms = xasprintf("%s/kallsyms", folder);

		if (!access(kcore, R_OK) || !access(kallsyms, R_OK))
			f->kcore_folder = absolute(f, folder);
		free(kallsyms);
		free(kcore);
		free(folder);
	}
	return f->kcore_folder
		       ? 0
		       : error_set(err, "--kcore %s: it holds no kcore_dir, kcore or kallsyms",
				   path);
}

static void set_cache(struct finder *f)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (chosen && *chosen) {
		f->cache = absolute(f, chosen);
	} else if (home && *home) {
		char *usual = xasprintf("%s/.debug", home);

		f->cache = absolute(f, usual);
		free(usual);
	}
}

int finder_init(struct finder *f, const struct image_options *options, struct error *err)
{
	int is_folder;

	f->any_build_id = options->any_build_id;
	f->has_symfs = options->symfs;
	set_cache(f);
	for (size_t i = 0; i < options->images.len; i++)
		if (add_given(f, options->images.at[i], err))
			return -1;
	if (options->symfs) {
		if ((is_folder = check_place(f, "--symfs", options->symfs, err)) < 0)
			return -1;
		if (is_folder)
			f->symfs = absolute(f, options->symfs);
	}
	for (size_t i = 0; i < options->symdirs.len; i++) {
		const char *path = options->symdirs.at[i];

		if ((is_folder = check_place(f, "--symdir", path, err)) < 0)
			return -1;
		if (is_folder)
			VEC_PUSH(&f->indexes, (struct file_index){ .path = absolute(f, path),
								   .is_folder = true });
	}
	return options->kcore ? set_kcore(f, options->kcore, err) : 0;
}

void finder_forget_capture(struct finder *f)
{
	file_index_free(&f->carried);
	f->arriving = NULL;
	keyset_free(&f->kernel.names);
	VEC_FREE(&f->kernel.bases);
	f->kernel = (struct kernel_maps){ 0 };
}

void finder_free(struct finder *f)
{
	finder_forget_capture(f);
	VEC_EACH(s, &f->indexes)
		file_index_free(s);
	VEC_FREE(&f->indexes);
	file_index_free(&f->given_files);
	VEC_FREE(&f->given);
	keyset_free(&f->strings);
	blobs_free(&f->blobs);
}

static int learn_memory(struct finder *f, const struct sideband_memory *piece, struct error *err)
{
	if (!piece->name)
		return error_set(err, "a memory record has no name");
	if (piece->off == 0) {
		if (!(f->arriving = blob_spool(&f->blobs, piece->name, NULL, err)))
			return -1;
		file_index_add(&f->carried, &f->blobs, piece->name, f->arriving);
	} else if (!f->arriving || f->arriving != f->blobs.growing ||
		   f->arriving->size != piece->off || !streq(f->arriving->name, piece->name)) {
		return error_set(
			err,
			"the memory records of %s are out of order or incomplete at byte %" PRIu64
			"; do not filter or sort them",
			piece->name, piece->off);
	}
	return blob_append(&f->blobs, piece->data, piece->len, err);
}

static void learn_kernel_map(struct finder *f, const struct sideband_map *map)
{
	enum dso_kind kind = dso_kind(map->dso);
	uint64_t base = map->start;

	if (!dso_in_kernel(kind))
		return;
	if (kind == DSO_KERNEL) {
		f->kernel.dso = finder_keep(f, map->dso);
		f->kernel.build_id = finder_keep(f, map->build_id);
		/* simpleperf leaves the symbol's address out: there the map starts at it. */
		if (map->off && map->off != UNKNOWN)
			base = map->off;
	}
	uint32_t number = keyset_add(&f->kernel.names, map->dso, strlen(map->dso), NULL);

	if (number == f->kernel.bases.len)
		VEC_PUSH(&f->kernel.bases, 0);
	f->kernel.bases.at[number] = base;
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
	uint32_t number = keyset_find(&f->kernel.names, dso, strlen(dso));

	return number == KEYSET_NONE ? UNKNOWN : f->kernel.bases.at[number];
}

struct file_index *finder_archive(struct finder *f, const char *path)
{
	struct error err;

	VEC_EACH(s, &f->indexes)
		if (!s->is_folder && streq(s->path, path))
			return s;
	if (!unpack_is_archive(path))
		return NULL;
	VEC_PUSH(&f->indexes, (struct file_index){ .path = finder_keep(f, path) });
	struct file_index *s = &f->indexes.at[f->indexes.len - 1];

	if (file_index_load(s, &f->blobs, &err))
		blobs_fail(&f->blobs, &err);
	return s;
}

int finder_check_options(const struct image_options *options, struct error *err)
{
	struct finder f = { 0 };
	int status = finder_init(&f, options, err);

	finder_free(&f);
	return status;
}

bool finder_has_carried(const struct finder *f)
{
	return f->carried.items.len;
}
