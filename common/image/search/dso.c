#include "image/search/dso.h"

#include "base/mem.h"
#include "base/path.h"
#include "base/sideband.h"

static const char kernel_name[] = "[kernel.kallsyms]";

static bool starts_with_any(const char *s, const char *const *prefixes)
{
	while (*prefixes && !starts_with(s, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool is_module_file(const char *dso)
{
	return path_ends_with(dso, ".ko") || path_ends_with(dso, ".ko.xz") ||
	       path_ends_with(dso, ".ko.zst") || path_ends_with(dso, ".ko.gz");
}

int32_t dso_perf_map_pid(const char *dso)
{
	static const char prefix[] = "/tmp/perf-";

	if (!starts_with(dso, prefix))
		return -1;
	const char *number = dso + strlen(prefix);
	size_t digits = strspn(number, "0123456789");

	return digits && digits < 10 && streq(number + digits, ".map")
		       ? (int32_t)strtol(number, NULL, 10)
		       : -1;
}

enum dso_kind dso_kind(const char *dso)
{
	static const char *const vdso[] = { "[vdso", "[sigpage]", "[vectors]", NULL };
	static const char *const anonymous[] = {
		"//anon",    "[anon",	       "[heap]",    "[stack",	   "[vvar",
		"[uprobes]", "/anon_hugepage", "/dev/zero", "/dev/ashmem", "/memfd:",
		"/SYSV",     "anon_inode:",    NULL,
	};

	if (starts_with(dso, kernel_name))
		return DSO_KERNEL;
	if (starts_with(dso, SIDEBAND_KSYMBOL))
		return DSO_KSYMBOL;
	if (streq(dso, DSO_KCORE_NAME))
		return DSO_KCORE;
	if (starts_with_any(dso, vdso))
		return DSO_VDSO;
	if (!*dso || starts_with_any(dso, anonymous) || dso_perf_map_pid(dso) >= 0)
		return DSO_ANONYMOUS;
	/* A module whose file the recorder did not find is named [module]. */
	if (is_module_file(dso) || (*dso == '[' && path_ends_with(dso, "]")))
		return DSO_MODULE;
	return *dso == '/' ? DSO_FILE : DSO_DUMP;
}

bool dso_is_package(const char *dso)
{
	return path_ends_with(dso, ".apk") || path_ends_with(dso, ".jar") ||
	       path_ends_with(dso, ".zip");
}

const char *dso_package_entry(const char *dso)
{
	const char *mark = strstr(dso, "!/");

	return mark && *dso == '/' ? mark + 2 : NULL;
}

const char *dso_kernel_symbol(const char *dso)
{
	const char *suffix = dso + strlen(kernel_name);

	return *suffix ? suffix : "_text";
}

char *dso_module_name(const char *dso)
{
	const char *base = *dso == '[' ? dso + 1 : path_base(dso);
	char *name = xmemdup(base, strcspn(base, ".]"));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}
