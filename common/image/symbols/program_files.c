#include "image/symbols/program_files.h"

#include "base/cursor.h"
#include "base/path.h"
#include "base/text.h"
#include "files/input.h"
#include "image/search/kallsyms.h"
#include "image/search/kernel.h"
#include "image/search/paths.h"
#include "image/symbols/internal.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

struct walk {
	struct program *program;
	program_file_visit *visit;
	void *arg;
	bool has_names;
};

/* A path from three parts, which lasts as long as the programs. */
static const char *path_of(struct walk *w, const char *before, const char *name, const char *after)
{
	char *path = xasprintf("%s%s%s", before, name, after);
	const char *kept = finder_keep(&w->program->set->finder, path);

	free(path);
	return kept;
}

static void visit_blob(struct walk *w, const char *role, const char *path, const struct blob *b)
{
	w->has_names |= b != NULL;
	if (b && b->image)
		w->visit(w->arg, &(struct program_file){ role, path, b->name,
							 &w->program->set->finder.blobs, b,
							 .size = b->size });
}

static void visit_bytes(struct walk *w, const char *role, const char *path, const char *from,
			const void *bytes, size_t len)
{
	w->has_names = true;
	w->visit(w->arg, &(struct program_file){ role, path, from, .bytes = bytes, .size = len });
}

/* The file that dwz moved common DWARF to: the link holds its path, and then its build ID. */
static void visit_shared_dwarf(struct walk *w)
{
	struct program *p = w->program;
	struct elf_file file = elf_file_open(&p->set->finder.blobs, p->dwarf_file);
	struct elf_section section;
	Elf_Data *data = file.elf && elf_section_named(file.elf, ".gnu_debugaltlink", &section)
				 ? elf_section_data(&section)
				 : NULL;
	struct cursor link = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);
	const char *path = cursor_string(&link);
	struct buf id = { 0 };

	text_add_hex(&id, link.at, link.left);
	if (id.len)
		visit_blob(w, "debug", path_of(w, "usr/lib/debug/.dwz/", path_base(path), ""),
			   program_find_shared_dwarf(p, path, buf_string(&id)));
	buf_free(&id);
	elf_file_close(&file);
}

static void visit_elf_files(struct walk *w, const struct image *image)
{
	struct program *p = w->program;
	struct finder *f = &p->set->finder;
	const struct blob *own = image_file(image)->blob;
	struct arena arena = { 0 };

	if (!own || image->kind == DSO_ANONYMOUS)
		return;
	const char *path = *paths_to_search(f, image, false, &arena).paths;

	path = path ? path : path_base(own->name);
	visit_blob(w, "binary", path, own);
	program_find_debug_files(p);
	const struct blob *debug[] = { p->dwarf_file, p->symbol_file };

	/* Symbols that were unpacked from the binary itself have its name. */
	for (size_t i = 0; i < COUNT_OF(debug); i++)
		if (debug[i] && !streq(debug[i]->name, own->name))
			visit_blob(w, "debug", path_of(w, "usr/lib/debug/", path, ".debug"),
				   debug[i]);
	if (p->dwarf_file)
		visit_shared_dwarf(w);
	if (p->dwarf_file)
		visit_blob(w, "debug", path_of(w, "", path, ".dwp"),
			   program_find_split_dwarf(p, NULL));
	arena_free(&arena);
}

static void visit_kcore(struct walk *w, const struct blob *kcore)
{
	struct finder *f = &w->program->set->finder;
	uint64_t base;

	visit_blob(w, "kcore", "kcore_dir/kcore", kcore);
	if (!kcore->image)
		return;
	char *folder = xmemdup(kcore->image, (size_t)path_folder_len(kcore->image));
	char *symbols = kernel_kallsyms(f, &w->program->image, &base);

	visit_blob(w, "kcore", "kcore_dir/modules",
		   blob_on_host(&f->blobs, path_of(w, folder, "modules", "")));
	if (symbols)
		visit_bytes(w, "kcore", "kcore_dir/kallsyms", path_of(w, folder, "kallsyms", ""),
			    symbols, strlen(symbols));
	free(symbols);
	free(folder);
}

static void visit_perf_map(struct walk *w)
{
	const struct blob *b = program_find_perf_map(w->program);

	if (b)
		visit_blob(w, "symbols", path_of(w, "tmp/", path_base(b->name), ""), b);
}

/* Files under /proc and /sys do not tell their size. */
static struct buf read_kernel_file(const char *path)
{
	struct buf text = { 0 };
	const uint8_t *bytes;
	struct error ignored;
	struct input *in = input_open(path, &ignored);

	for (ssize_t n; in && (n = input_peek(in, 1, &bytes, &ignored)) > 0;
	     input_skip(in, (size_t)n))
		buf_add(&text, bytes, (size_t)n);
	input_close(in);
	return text;
}

static bool host_runs(const struct traced_kernel *kernel)
{
	const char *traced_id = kernel->build_id;
	struct utsname host;

	if (!kernel->release || !kernel->arch || uname(&host) ||
	    !streq(kernel->release, host.release) || !streq(kernel->arch, host.machine))
		return false;
	struct buf notes = read_kernel_file("/sys/kernel/notes"), hex = { 0 };

	text_add_hex(&hex, notes.at, notes.len);
	bool same = !traced_id || !notes.len ||
		    memmem(hex.at, hex.len, traced_id, build_id_length(traced_id));

	buf_free(&notes);
	buf_free(&hex);
	return same;
}

/* The kernel maps its vDSO, an ELF file that ends in its section headers, into each process. */
static void visit_own_vdso(struct walk *w)
{
	const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT */

	if (vdso)
		visit_bytes(w, "binary", "[vdso]", "this kernel", vdso,
			    vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize);
}

static void visit_kallsyms(struct walk *w, bool is_traced_kernel)
{
	struct program *p = w->program;
	uint64_t base;
	char *found = kernel_kallsyms(&p->set->finder, &p->image, &base);
	struct buf own =
		found || !is_traced_kernel ? (struct buf){ 0 } : read_kernel_file("/proc/kallsyms");
	struct kallsyms_summary listed = kallsyms_summarize(buf_string(&own), "_stext");

	if (found)
		visit_bytes(w, "symbols", "proc/kallsyms", "the kallsyms that was found", found,
			    strlen(found));
	/* Without privilege every address in it is 0. */
	else if (listed.start && listed.start != UNKNOWN)
		visit_bytes(w, "symbols", "proc/kallsyms", "/proc/kallsyms", own.at, own.len);
	kallsyms_summary_free(&listed);
	free(found);
	buf_free(&own);
}

bool program_each_file(struct program *p, const struct traced_kernel *kernel,
		       program_file_visit *visit, void *arg)
{
	struct walk w = { p, visit, arg, false };
	const struct image *image = &p->image;

	/* The capture itself names it. */
	if (image->kind == DSO_KSYMBOL && !image->from_kcore)
		return true;
	visit_elf_files(&w, image->from_kcore ? &p->beside_kcore : image);
	if (image->from_kcore)
		visit_kcore(&w, image->code.blob);
	else if (dso_in_kernel(image->kind) && !p->symbol_file)
		visit_kallsyms(&w, host_runs(kernel));
	if (!w.has_names && streq(image->dso, "[vdso]") && host_runs(kernel))
		visit_own_vdso(&w);
	if (image->kind == DSO_ANONYMOUS && p->pid >= 0)
		visit_perf_map(&w);
	return w.has_names;
}
