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

/* Set the first three, with strings that last, and leave the rest zero. */
struct image {
	const char *dso, *build_id;
	const char *hint; /* a row's `image`, or NULL */

	enum dso_kind kind;
	struct file_view code;
	struct file_view debug_only;	    /* a file that would do but for its lack of code */
	const struct finding_kind *problem; /* NULL if there is code */
	char *explanation; /* of the problem: what was refused, and the places tried */
	bool from_host;
	bool from_kcore;
	bool from_other_boot; /* the kcore is not of the boot that was traced */
	bool wrong_build_id;  /* but the user asked for it */
	bool is_linked;
	patch_list patches;
};

static inline struct image image_of(const char *dso, const char *build_id, const char *hint)
{
	return (struct image){ dso, build_id, hint, .kind = dso_kind(dso) };
}

void image_find(struct finder *f, struct image *image);
void image_free(struct image *image);
/* The file's where it has one. Else the capture's, or NULL. */
const char *image_build_id(struct finder *f, const struct image *image);

size_t image_read(struct finder *f, struct image *image, uint64_t off, void *to, size_t len);
/* Whether `off` can be read. The same holds from `*first` to `*last`. */
bool image_has_code(const struct image *image, uint64_t off, uint64_t *first, uint64_t *last);

/* Looks for the binary's ELF file alone, passing over kcore. */
void image_find_elf(struct finder *f, struct image *image);
/*
 * Makes `s` search for the binary's own files, or for its separate debug files. The caller sets
 * `offer`. The lists are in the arena.
 */
void image_describe(struct finder *f, const struct image *image, bool debug_files,
		    struct arena *arena, struct search *s);
/* Lays an ELF file out as this binary. Returns false if it cannot be one of that kind. */
bool image_view(struct finder *f, const struct image *image, struct blob *b,
		struct file_view *view);

static inline void file_view_free(struct file_view *view)
{
	VEC_FREE(&view->segments);
	*view = (struct file_view){ 0 };
}
#endif
