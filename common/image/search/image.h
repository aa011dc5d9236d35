/* The outcome of the search for one binary: the file that has its code, or why there is none. */
#ifndef IMAGE_SEARCH_IMAGE_H
#define IMAGE_SEARCH_IMAGE_H
#include "base/finding.h"
#include "image/search/dso.h"
#include "image/search/module.h"
#include "image/search/search.h"

/* A file, and how the `off` of rows lies in it. */
struct file_view {
	struct blob *blob; /* NULL if there is none */
	segment_list segments;
	bool by_segments; /* `off` is not the file offset, and only the segments can be read */
};

struct image {
	const char *dso, *build_id;
	const char *hint; /* a row's `image`, or NULL; for generated code, FILE@ADDRESS */

	enum dso_kind kind;
	struct file_view code;
	struct file_view debug_only;	    /* a file that would do but for its lack of code */
	const struct finding_kind *problem; /* NULL if there is code */
	char *explanation; /* of the problem: what was refused, and the places tried */
	bool from_host;
	bool from_kcore;
	bool from_other_boot; /* the kcore is not of the boot that was traced */
	bool wrong_build_id;  /* it was taken because of --ignore-build-id */
	bool is_linked;	      /* a module's `patches` have been worked out */
	module_patch_list patches;
};

/* The strings must outlive the image. */
static inline struct image image_of(const char *dso, const char *build_id, const char *hint)
{
	return (struct image){ dso, build_id, hint, .kind = dso_kind_with_id(dso, build_id) };
}

void image_find(struct finder *f, struct image *image);
/* Forgets what was found, so that it can be searched for again. */
void image_free(struct image *image);
/* Whether evidence that has come since contradicts the file that was found. */
bool image_is_refuted(struct finder *f, const struct image *image);
/* The file's build ID if it has one, else the capture's, or NULL. */
const char *image_build_id(struct finder *f, const struct image *image);

size_t image_read(struct finder *f, struct image *image, uint64_t off, void *to, size_t len);
/* Whether `off` can be read. The same holds from `*first` to `*last`. */
bool image_has_code(const struct image *image, uint64_t off, uint64_t *first, uint64_t *last);

/* Looks for the binary's ELF file alone, passing over kcore. */
void image_find_elf(struct finder *f, struct image *image);

/* The file that gives its layout: the one with the code, or else a debug file. */
static inline const struct file_view *image_file(const struct image *image)
{
	return image->code.blob ? &image->code : &image->debug_only;
}

static inline void file_view_free(struct file_view *view)
{
	VEC_FREE(&view->segments);
	*view = (struct file_view){ 0 };
}
#endif
