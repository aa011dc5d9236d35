/* What the files of the search share. */
#ifndef IMAGE_SEARCH_INTERNAL_H
#define IMAGE_SEARCH_INTERNAL_H
#include "image/search/file_index.h"
#include "image/search/image.h"

/* What the maps of one capture say about its kernel. */
struct kernel_maps {
	const char *dso, *build_id; /* of the kernel's own map, or NULL */
	struct keyset names;	    /* the kernel and modules, by `dso` */
	VEC(uint64_t) bases;	    /* the address at which `off` is 0 */
};

/* Paths are absolute, without a slash at the end, and NULL if there is no such place. */
struct finder_places {
	struct file_index given;
	const char *symfs_folder, *symfs_archive;
	const char *kcore_folder; /* it may lead through an archive: /a/run.tar/kcore_dir */
	const char *cache;
	VEC(struct file_index) indexes; /* each --symdir, and any archives */
	VEC(struct file_index)
	sources; /* the other files of those archives, if any were asked for */

	/* Of the current capture. */
	struct file_index carried;
	struct blob *arriving; /* the carried file whose pieces are coming */
	struct kernel_maps kernel;
};

/* finder.c: the index of an archive that a row's `image` names; NULL if that is no archive. */
struct file_index *finder_archive(struct finder *f, const char *path);
/* As blob_on_host, for a file of a kcore_dir. The path may lead through an archive. */
struct blob *finder_kcore_file(struct finder *f, const char *path);

/* choose.c: searches for the binary's ELF file, and sets its `code` or else its `problem`. */
void choose_elf(struct finder *f, struct image *image);
#endif
