/* Tests a file against the operations that were sampled in it. See image/evidence.h. */
#include "base/insn.h"
#include "image/search/internal.h"

enum {
	PLACES_MAX = 1 << 14, /* of one binary */
	/* A sample can be given to the wrong process, and the kernel rewrites some of its code. */
	USER_TOLERANCE = 16,
	KERNEL_TOLERANCE = 4,
};

const char *const evidence_fields[SAMPLED_OPS] = { "load_offs", "store_offs", "branch_offs" };

void finder_learn_evidence(struct finder *f, const struct evidence *e)
{
	struct evidence_set *set = &f->places->evidence;
	uint32_t number = keyset_add(&set->dsos, e->dso, strlen(e->dso), NULL);
	const char *image = finder_keep(f, e->image);

	if (number == set->of_dso.len)
		VEC_PUSH(&set->of_dso, (witness_list){ 0 });
	VEC_EACH(place, &e->places)
		if (set->of_dso.at[number].len < PLACES_MAX)
			VEC_PUSH(&set->of_dso.at[number], (struct witness){ *place, image });
}

void evidence_set_free(struct evidence_set *set)
{
	VEC_EACH(list, &set->of_dso)
		VEC_FREE(list);
	VEC_FREE(&set->of_dso);
	keyset_free(&set->dsos);
}

/* NOP is one. This and the rest follow the A64 encoding index: Arm ARM, section C4.1. */
static bool is_hint(uint32_t word)
{
	return (word & 0xfffff01f) == 0xd503201f;
}

/* Whether the instruction can be sampled as a load, or else as a store. In doubt, it can. */
static bool may_access(uint32_t word, bool is_load)
{
	/* Beside the loads and stores there are those of SVE and SME, and such as DC ZVA. */
	if ((word & 0x0a000000) != 0x08000000)
		return (word & 0x9a000000) == 0x80000000 ||
		       (bits(word, 31, 22) == 0x354 && bits(word, 20, 19));
	bool is_pair = bits(word, 29, 28) == 2, is_simd = bits(word, 26, 26);
	bool is_single = bits(word, 29, 28) == 3 &&
			 (bits(word, 24, 24) || !bits(word, 21, 21) || bits(word, 11, 10) == 2);

	if (is_pair || (is_single && is_simd))
		return bits(word, 22, 22) == is_load;
	if (is_single && (word & 0xc0c00000) != 0xc0800000) /* which is a prefetch */
		return (bits(word, 23, 22) != 0) == is_load;
	return true;
}

static bool may_be(uint32_t word, enum sampled_op op)
{
	if (op == SAMPLED_BRANCH)
		return insn_a64_may_matter(word) && !is_hint(word);
	return may_access(word, op == SAMPLED_LOAD);
}

/* Returns 1 if the file fits the sample, 0 if it does not, and -1 if that cannot be told. */
static int fits(struct finder *f, const struct image *image, const struct file_view *view,
		struct sampled_place place)
{
	uint64_t at = place.off;
	uint32_t word;

	if (view->by_segments) {
		const struct segment *s = segments_find(&view->segments, at);

		if (!s)
			return -1;
		at += s->file_off - s->off;
	}
	if (blob_read(&f->blobs, view->blob, at, &word, sizeof(word)) < sizeof(word))
		return f->blobs.failed ? -1 : 0;
	if (may_be(word, place.op))
		return 1;
	/* The kernel leaves a NOP or a jump where it will patch itself. */
	return dso_in_kernel(image->kind) && (is_hint(word) || bits(word, 31, 26) == 5) ? -1 : 0;
}

struct verdict evidence_test(struct finder *f, const struct image *image,
			     const struct file_view *view)
{
	const struct evidence_set *set = &f->places->evidence;
	uint32_t number = keyset_find(&set->dsos, image->dso, strlen(image->dso));
	struct verdict v = { 0 };

	if (number == KEYSET_NONE || image->build_id || image->from_kcore || !view->blob ||
	    elf_facts(&f->blobs, view->blob)->machine != EM_AARCH64)
		return v;
	VEC_EACH(w, &set->of_dso.at[number]) {
		/* Joining captures mixes their evidence, which may be of other builds. */
		bool is_foreign = w->image && image->hint && !streq(w->image, image->hint);
		int result = is_foreign ? -1 : fits(f, image, view, w->place);

		v.tested += result >= 0;
		v.contradicted += result == 0;
	}
	size_t tolerance = dso_in_kernel(image->kind) ? KERNEL_TOLERANCE : USER_TOLERANCE;

	v.is_refuted = v.contradicted > 1 && v.contradicted * tolerance > v.tested;
	return v;
}

bool image_is_refuted(struct finder *f, const struct image *image)
{
	return evidence_test(f, image, &image->code).is_refuted;
}
