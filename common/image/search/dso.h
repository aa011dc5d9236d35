/* What the recorded name of a mapping tells about it. */
#ifndef IMAGE_SEARCH_DSO_H
#define IMAGE_SEARCH_DSO_H
#include "base/util.h"

/* Our name for kernel code that only kcore describes. Its `off` is the address. */
#define DSO_KCORE_NAME "[kcore]"

enum dso_kind {
	DSO_FILE,
	DSO_DUMP, /* a relative name: a file that came with the capture, or that the user gave */
	DSO_VDSO,
	DSO_ANONYMOUS, /* `off` is the address */
	DSO_KSYMBOL,   /* one function that the kernel generated; `off` counts from its start */
	DSO_KERNEL,    /* `off` counts from dso_kernel_symbol */
	DSO_MODULE,    /* `off` counts from the start of its text */
	DSO_KCORE,
};

enum dso_kind dso_kind(const char *dso);

static inline bool dso_in_kernel(enum dso_kind kind)
{
	return kind >= DSO_KERNEL;
}

/* An .apk, .jar or .zip: Android runs libraries straight from their package. */
bool dso_is_package(const char *dso);
/* The symbol that ends the name of a DSO_KERNEL. */
const char *dso_kernel_symbol(const char *dso);
/* As the kernel spells it, with underscores. To be freed. */
char *dso_module_name(const char *dso);
#endif
