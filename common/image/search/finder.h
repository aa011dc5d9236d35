/* The places where files may be: those that the options name, and what a capture carries. */
#ifndef IMAGE_SEARCH_FINDER_H
#define IMAGE_SEARCH_FINDER_H
#include "base/path.h"
#include "base/sideband.h"
#include "files/blob.h"
#include "image/evidence.h"
#include "image/options.h"

/* What an --image option names. */
struct given_image {
	const char *name; /* as typed, without the address */
	struct blob *blob;
	uint64_t address; /* or UNKNOWN */
};

struct finder {
	struct blobs blobs;
	struct keyset strings;
	VEC(struct given_image) given;
	bool any_build_id;
	bool only_32bit; /* its owner sets this, if the traced machine is */
	struct finder_places *places;
};

/* Call finder_free even if it fails. */
int finder_init(struct finder *f, const struct image_options *options, struct error *err);
void finder_free(struct finder *f);

/* Whether any files came with the current capture. */
bool finder_has_carried(const struct finder *f);

/* Takes in `memory` pieces and the kernel's maps, and ignores the rest. */
int finder_learn(struct finder *f, const struct sideband *s, struct error *err);
void finder_learn_evidence(struct finder *f, const struct evidence *e);
void finder_forget_capture(struct finder *f);
/* The address at which the `off` of the kernel or a module is 0, or UNKNOWN. */
uint64_t finder_kernel_base(const struct finder *f, const char *dso);

/* A copy that lasts as long as the finder. Equal strings give equal pointers. */
static inline const char *finder_keep(struct finder *f, const char *s)
{
	return keyset_intern(&f->strings, s);
}
#endif
