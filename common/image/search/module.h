/*
 * A .ko file as the kernel loads it. The file has no addresses, so we give it some: its resident
 * code lies where the loader put it, counted from the module's base, and its other sections far
 * beyond.
 */
#ifndef IMAGE_SEARCH_MODULE_H
#define IMAGE_SEARCH_MODULE_H
#include "image/search/elffile.h"

#define MODULE_CODE_MAX (UINT64_C(1) << 30)

/* What is known of how a module was loaded. */
struct module_loading {
	bool erratum_843419;  /* the machine has a Cortex-A53 */
	const char *kallsyms; /* lines for this module, or NULL */
	const char *name;     /* of the module in them */
	uint64_t base;	      /* of the module in them */
};

/* Appends a segment for each section of the resident code, in the file's order. */
void module_segments(struct blobs *blobs, struct blob *ko, const struct module_loading *loading,
		     segment_list *to);
/*
 * The address of each section by its index, UNKNOWN for none. To be freed. `code` may be the
 * segments of another file of the same build, as a debug file cannot be laid out by itself.
 */
uint64_t *module_addresses(Elf *elf, const segment_list *code, size_t *count);

/* An instruction as it reads once the module is linked. */
struct module_patch {
	uint64_t off;
	uint32_t word;
};

typedef VEC(struct module_patch) module_patch_list;

/*
 * Links the direct branches of an A64 module, sorted by `off`. `resolve` gives the distance from
 * the module's base to a symbol outside it, or UNKNOWN. A branch that cannot be linked is aimed
 * past the code, so that a decoder stops there and does not follow a wrong path.
 */
void module_link(struct blobs *blobs, const struct blob *ko, const segment_list *code,
		 uint64_t (*resolve)(void *arg, const char *name), void *arg,
		 module_patch_list *to);

/* Applies the relocations of the debug sections, in libelf's copy of them. */
void module_relocate_dwarf(Elf *elf, const segment_list *code);
#endif
