/* The files that describe a running kernel: kcore, kallsyms and the list of modules. */
#ifndef IMAGE_SEARCH_KERNEL_H
#define IMAGE_SEARCH_KERNEL_H
#include "image/search/image.h"

/* Takes the code of the kernel or a module from kcore, if there is one that holds it. */
bool kernel_from_kcore(struct finder *f, struct image *image);

/* Makes `off` count from this address, and drops what lies below it. */
void kernel_rebase(struct file_view *view, uint64_t base);

/* Lays out a module's file as it lay in the traced kernel. */
void kernel_place_module(struct finder *f, const struct image *image, struct file_view *view);

/*
 * The text of a kallsyms that fits the capture, to be freed; or NULL. `*base` is the
 * address in it at which `off` is 0.
 */
char *kernel_kallsyms(struct finder *f, const struct image *image, uint64_t *base);

/* Raises the findings about lists that were refused, or used without proof, since the last call. */
void kernel_report(struct finder *f, struct findings *findings);
#endif
