#include "image/search/paths.h"

#include "image/search/internal.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum { PATHS_MAX = 12 };

struct paths {
	const char **at;
	size_t len;
	struct arena *arena;
};

static void PRINTF_LIKE(2) add_path(struct paths *p, const char *format, ...)
{
	char path[4096];
	va_list args;

	va_start(args, format);
	int len = vsnprintf(path, sizeof(path), format, args);

	va_end(args);
	if (len > 0 && (size_t)len < sizeof(path) && p->len < PATHS_MAX)
		p->at[p->len++] = arena_copy(p->arena, path, (size_t)len);
}

/* The folder under /lib/modules in some module's path, or NULL. Android has files there too. */
static const char *kernel_release(struct finder *f)
{
	static const char modules[] = "/lib/modules/";

	for (uint32_t i = 0; i < keyset_count(&f->places->kernel.names); i++) {
		const char *at = strstr(keyset_key(&f->places->kernel.names, i), modules);
		const char *release = at ? at + strlen(modules) : "";
		int len = (int)strcspn(release, "/");

		if (isdigit((unsigned char)*release) && release[len])
			return finder_format(f, "%.*s", len, release);
	}
	return NULL;
}

static void add_kernel_paths(struct finder *f, struct paths *p)
{
	const char *release = kernel_release(f);

	add_path(p, "/boot/vmlinux");
	if (f->places->kernel.file)
		add_path(p, "%s", f->places->kernel.file);
	add_path(p, "/vmlinux");
	if (!release)
		return;
	add_path(p, "/boot/vmlinux-%s", release);
	add_path(p, "/usr/lib/debug/boot/vmlinux-%s", release);
	add_path(p, "/usr/lib/debug/lib/modules/%s/vmlinux", release);
	add_path(p, "/lib/modules/%s/build/vmlinux", release);
}

/* A copy of [vdso] is called vdso in perf's cache, and vdso.so by simpleperf and by the kernel. */
static void add_vdso_paths(const char *dso, int len, struct paths *p)
{
	add_path(p, "%.*s", len, dso);
	add_path(p, "%.*s", len - 2, dso + 1);
	add_path(p, "%.*s.so", len - 2, dso + 1);
}

static void add_debug_paths(struct finder *f, const struct image *image, int len, struct paths *p)
{
	const char *dso = image->dso;
	const char *link =
		image->code.blob ? elf_facts(&f->blobs, image->code.blob)->debug_link : NULL;
	int folder = path_folder_len(dso);

	if (link) {
		add_path(p, "%.*s%s", folder, dso, link);
		add_path(p, "%.*s.debug/%s", folder, dso, link);
		add_path(p, "/usr/lib/debug%.*s%s", folder, dso, link);
	}
	add_path(p, "%.*s.debug", len, dso);
	add_path(p, "/usr/lib/debug%.*s.debug", len, dso);
	add_path(p, "/usr/lib/debug%.*s", len, dso);
}

struct search paths_to_search(struct finder *f, const struct image *image, bool debug_files,
			      struct arena *arena)
{
	static const char *const code_names[] = { "/elf", "", ".debug", "/debug", NULL };
	static const char *const vdso_names[] = { "/vdso", "", ".debug", NULL };
	static const char deleted[] = " (deleted)";
	struct paths p = { arena_zero(arena, (PATHS_MAX + 1) * sizeof(char *)), 0, arena };
	const char *dso = image->dso, *suffix = strstr(path_base(dso), ".ko.");
	int len =
		(int)strnlen(dso, 4096) - (path_ends_with(dso, deleted) ? (int)strlen(deleted) : 0);

	if (image->kind == DSO_KERNEL) {
		add_kernel_paths(f, &p);
	} else if (image->kind == DSO_VDSO) {
		add_vdso_paths(dso, len, &p);
	} else if (image->kind == DSO_MODULE && *dso == '[') {
		add_path(&p, "%.*s.ko", len - 2, dso + 1);
	} else {
		add_path(&p, "%.*s", len, dso);
		if (image->kind == DSO_MODULE && suffix) {
			len = (int)(suffix - dso) + 3;
			add_path(&p, "%.*s", len, dso);
		}
		if (debug_files)
			add_debug_paths(f, image, len, &p);
	}
	return (struct search){
		.build_id = image->build_id,
		.paths = p.at,
		.cached = image->kind == DSO_VDSO ? vdso_names : code_names,
		.hint = image->hint,
		.root = search_root_of(f, image->hint, image->kind == DSO_KERNEL ? p.at[0] : dso),
		.only_if_exact = image->kind == DSO_DUMP && !debug_files && p.len,
	};
}
