/* The places where files may be: those that the options name, and what a capture carries. */
#ifndef IMAGE_SEARCH_FINDER_H
#define IMAGE_SEARCH_FINDER_H
#include "base/sideband.h"
#include "image/options.h"
#include "image/search/file_index.h"

/* What an --image option names. */
struct given_image {
	const char *name; /* as typed, without the address */
	struct blob *blob;
	uint64_t address; /* or UNKNOWN */
};

/* What the maps of one capture say about its kernel. */
struct kernel_maps {
	const char *dso, *build_id; /* of the kernel's own map, or NULL */
	struct keyset names;	    /* the kernel and modules, by `dso` */
	VEC(uint64_t) bases;	    /* the address at which `off` is 0 */
};

struct finder {
	struct blobs blobs;
	struct keyset strings;
	bool any_build_id;
	bool only_32bit;
	bool has_symfs; /* as a folder or as an archive */

	VEC(struct given_image) given;
	struct file_index given_files;
	const char *symfs; /* absolute, without a slash at the end; NULL if there is none */
	const char *kcore_folder;
	const char *cache;
	VEC(struct file_index) indexes; /* --symdir, and any archives */

	struct file_index carried;
	struct blob *arriving; /* the carried file whose pieces are coming */
	struct kernel_maps kernel;
};

/* Starts from all zeros. Call finder_free even if it fails. */
int finder_init(struct finder *f, const struct image_options *options, struct error *err);
void finder_free(struct finder *f);

/* Fails as finder_init would. */
int finder_check_options(const struct image_options *options, struct error *err);
/* Whether any files came with the current capture. */
bool finder_has_carried(const struct finder *f);

/* Takes in `memory` pieces and the kernel's maps, and ignores the rest. */
int finder_learn(struct finder *f, const struct sideband *s, struct error *err);
void finder_forget_capture(struct finder *f);
/* The address at which the `off` of the kernel or a module is 0, or UNKNOWN. */
uint64_t finder_kernel_base(const struct finder *f, const char *dso);

/* The shelf of an archive that a row's `image` names; NULL if that is no archive. */
struct file_index *finder_archive(struct finder *f, const char *path);

static inline const char *finder_keep(struct finder *f, const char *s)
{
	return keyset_intern(&f->strings, s);
}
#endif
