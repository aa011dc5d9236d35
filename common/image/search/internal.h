/* What the files of the search share. */
#ifndef IMAGE_SEARCH_INTERNAL_H
#define IMAGE_SEARCH_INTERNAL_H
#include "files/unpack.h"
#include "image/search/image.h"
#include "image/search/kallsyms.h"

/* file_index.c: files to be found by name or by build ID: those of a folder, an archive or a
 * capture. */

struct file_index_item {
	const char *name; /* relative to the folder or archive */
	struct blob *blob;
	uint32_t same_base, same_id; /* the item before it with that key, or KEYSET_NONE */
};

struct file_index_keys {
	struct keyset keys;
	VEC(uint32_t) newest;
};

/* All zeros is empty, for items that are added one by one. */
struct file_index {
	const char *path; /* of the folder or archive */
	bool any_depth;	  /* a file of the right base name will do, however deep it lies */
	bool needs_listing;
	const struct tree *tree;    /* of an archive */
	VEC(struct blob *) members; /* one for each of the tree's */
	VEC(struct file_index_item) items;
	struct file_index_keys bases, ids;
	size_t ids_indexed;
};

/* It is empty until file_index_list is called. */
struct file_index file_index_of_folder(const char *path);
void file_index_list(struct file_index *index, struct blobs *blobs);
/* Indexes an archive's binaries, or with `sources` all its other files. Free it in any case. */
enum unpack_result file_index_of_archive(struct file_index *index, struct blobs *blobs,
					 const char *path, bool sources, struct error *err);
void file_index_add(struct file_index *index, struct blobs *blobs, const char *name,
		    struct blob *b);
void file_index_free(struct file_index *index);

/* The file with exactly this name, or NULL. */
struct blob *file_index_named(const struct file_index *index, const char *name);
/* The file that this path leads to, from the top or else from the nearest folder. Or NULL. */
struct blob *file_index_ending_in(const struct file_index *index, const char *path);

/* These give the newest item that fits, or NULL; go on with file_index_item. */
const struct file_index_item *file_index_by_base(const struct file_index *index, const char *path);
const struct file_index_item *file_index_by_id(struct file_index *index, struct blobs *blobs,
					       const char *build_id);

static inline const struct file_index_item *file_index_item(const struct file_index *index,
							    uint32_t number)
{
	return number == KEYSET_NONE ? NULL : &index->items.at[number];
}

struct kernel_map {
	uint64_t base, end; /* `off` is 0 at the first, which is 0 if it is hidden */
};

struct known_kallsyms {
	const struct blob *blob;
	uint64_t size;	    /* of the blob, when it was read */
	const char *symbol; /* that the summary took for the kernel's start */
	struct kallsyms_summary summary;
};

/* What the maps of one capture say about its kernel. */
struct kernel_maps {
	const char *dso, *build_id, *file; /* of the kernel's own map, or NULL */
	bool erratum_843419;
	struct keyset names; /* the kernel and modules, by `dso` */
	VEC(struct kernel_map) maps;
	VEC(struct known_kallsyms) lists;
};

/* kallsyms_fit.c: whether a kallsyms can serve for the kernel or a module, and how. */
struct kallsyms_fit {
	uint64_t base;	   /* the address in it at which `off` is 0; UNKNOWN if it cannot serve */
	uint64_t from, to; /* the bytes that hold a module's lines */
	const char *objection; /* ends a sentence that starts with the list's name; or NULL */
	bool is_traced_boot;   /* nothing says otherwise */
	bool is_proven;
	bool is_inferred; /* the base is just the page of the module's first function */
};

/* `modules` may be NULL. `is_traced_kernel` if the list's place shows that already. */
struct kallsyms_fit kallsyms_fit(struct finder *f, const struct image *image,
				 const struct blob *kallsyms, const struct blob *modules,
				 bool is_traced_kernel);
/* kernel.c: a module's address in a copy of /proc/modules, which may be NULL. Or UNKNOWN. */
uint64_t kernel_module_base(struct finder *f, const struct blob *modules, const char *dso);

struct kernel_doubt {
	const struct blob *list;
	const char *objection; /* NULL if it was used */
	bool is_reported;
};

/* evidence.c: the samples of one capture, by binary. All zeros is empty. */

struct witness {
	struct sampled_place place;
	const char *image; /* as in its evidence */
};

typedef VEC(struct witness) witness_list;

struct evidence_set {
	struct keyset dsos;
	VEC(witness_list) of_dso;
};

struct verdict {
	size_t tested, contradicted; /* places */
	bool is_refuted;
};

void evidence_set_free(struct evidence_set *set);
/* Tests a file for a binary. It tests no place if there is a build ID to go by. */
struct verdict evidence_test(struct finder *f, const struct image *image,
			     const struct file_view *view);

/* Paths are absolute, without a slash at the end, and NULL if there is no such place. */
struct finder_places {
	struct file_index given;
	const char *symfs_folder, *symfs_archive;
	const char *kcore_folder; /* it may lead through an archive: /a/run.tar/kcore_dir */
	const char *cache;
	VEC(struct file_index) indexes; /* each --symdir, and any archives */
	VEC(struct file_index)
	sources; /* the other files of those archives, if any were asked for */
	VEC(struct kernel_doubt) kernel_doubts;

	/* Of the current capture. */
	struct file_index carried;
	struct blob *arriving; /* the carried file whose pieces are coming */
	struct kernel_maps kernel;
	struct evidence_set evidence;
};

/* finder.c: formats a string that lasts as long as the finder. */
const char *finder_format(struct finder *f, const char *format, ...) PRINTF_LIKE(2);
/* The index of an archive that a row's `image` names; NULL if that is no archive. */
struct file_index *finder_archive(struct finder *f, const char *path);
/* As blob_on_host, for a file of a kcore_dir. The path may lead through an archive. */
struct blob *finder_kcore_file(struct finder *f, const char *path);

/* choose.c: searches for the binary's ELF file, and sets its `code` or else its `problem`. */
void choose_elf(struct finder *f, struct image *image);
#endif
