/*
 * A .ko file as the kernel loads it. The file has no addresses, so we give it some: its resident
 * code lies from 0 in the kernel's order, and its other sections far beyond.
 */
#ifndef IMAGE_SEARCH_MODULE_H
#define IMAGE_SEARCH_MODULE_H
#include "image/search/elffile.h"

/* The address of each section by its index, UNKNOWN for none. To be freed. */
uint64_t *module_layout(Elf *elf, size_t *count);
/* Appends a segment for each section of the resident code. */
void module_segments(struct blobs *blobs, const struct blob *ko, segment_list *to);

/* An instruction as it reads once the module is linked. */
struct module_patch {
	uint64_t off;
	uint32_t word;
};

typedef VEC(struct module_patch) module_patch_list;

/*
 * Links the direct branches of an A64 module, sorted by `off`. `resolve` gives the distance from
 * the module's base to a symbol outside it, or UNKNOWN. A branch that cannot be linked is aimed
 * at `nowhere`, so that a decoder stops there and does not follow a wrong path.
 */
void module_link(struct blobs *blobs, const struct blob *ko, uint64_t nowhere,
		 uint64_t (*resolve)(void *arg, const char *name), void *arg,
		 module_patch_list *to);

/* Applies the relocations of the debug sections, in libelf's copy of them. */
void module_relocate_dwarf(Elf *elf);
#endif
