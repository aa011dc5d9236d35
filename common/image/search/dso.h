/* What the recorded name of a mapping tells about it. */
#ifndef IMAGE_SEARCH_DSO_H
#define IMAGE_SEARCH_DSO_H
#include "base/util.h"

/* Our name for kernel code that only kcore describes. Its `off` is the address. */
#define DSO_KCORE_NAME "[kcore]"

/* The file in which a JIT names its code. It is also our name, and perf's, for that code. */
#define DSO_PERF_MAP "/tmp/perf-%d.map"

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

/* Memory that has a build ID holds an ELF file, as a memfd does from which a program is run. */
static inline enum dso_kind dso_kind_with_id(const char *dso, const char *build_id)
{
	enum dso_kind kind = dso_kind(dso);

	return kind == DSO_ANONYMOUS && build_id ? DSO_FILE : kind;
}

static inline bool dso_in_kernel(enum dso_kind kind)
{
	return kind >= DSO_KERNEL;
}

/* The process in a DSO_PERF_MAP, or -1 for any other name. */
int32_t dso_perf_map_pid(const char *dso);
/* An .apk, .jar or .zip: Android runs libraries straight from their package. */
bool dso_is_package(const char *dso);
/* What follows the "!/" in the name of a library in a package; else NULL. */
const char *dso_package_entry(const char *dso);
/* The symbol that ends the name of a DSO_KERNEL. */
const char *dso_kernel_symbol(const char *dso);
/* As the kernel spells it, with underscores. To be freed. */
char *dso_module_name(const char *dso);
#endif
