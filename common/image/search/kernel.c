#include "image/search/kernel.h"

#include "image/search/kallsyms.h"

/* A file of the folder that `perf record --kcore` makes. */
static struct blob *kcore_file(struct finder *f, const struct image *image, const char *name)
{
	bool hinted = image->hint && streq(path_base(image->hint), "kcore");
	char *path;

	if (hinted)
		path = xasprintf("%.*s%s", (int)(path_base(image->hint) - image->hint), image->hint,
				 name);
	else
		path = xasprintf("%s/%s", f->kcore_folder ? f->kcore_folder : "kcore_dir", name);
	struct blob *b = hinted || f->kcore_folder ? blob_on_host(&f->blobs, path)
						   : file_index_named(&f->carried, path);

	free(path);
	return b;
}

static char *text_of(struct finder *f, const struct blob *b)
{
	return b ? blob_text(&f->blobs, b, SYMBOL_TEXT_MAX) : NULL;
}

/* `modules` is the list that goes with this kallsyms, or NULL. Either may fail to tell. */
static uint64_t base_in(struct finder *f, const struct image *image, const struct blob *kallsyms,
			const struct blob *modules)
{
	uint64_t base = image->kind == DSO_KCORE ? 0 : UNKNOWN;
	char *text = NULL;

	if (image->kind == DSO_KERNEL && (text = text_of(f, kallsyms))) {
		base = kallsyms_address(text, dso_kernel_symbol(image->dso));
	} else if (image->kind == DSO_MODULE && (text = text_of(f, modules ? modules : kallsyms))) {
		char *name = dso_module_name(image->dso);

		base = modules ? modules_base(text, name) : kallsyms_module_base(text, name);
		free(name);
	}
	free(text);
	return base || image->kind == DSO_KCORE ? base : UNKNOWN;
}

void kernel_rebase(struct file_view *view, uint64_t base)
{
	size_t kept = 0;

	VEC_EACH(s, &view->segments) {
		uint64_t below = s->address < base ? base - s->address : 0;

		if (below >= s->memory_size)
			continue;
		s->address += below;
		s->file_off += below;
		s->memory_size -= below;
		s->file_size -= MIN(below, s->file_size);
		s->off = s->address - base;
		s->zeros_off = s->off + s->file_size;
		view->segments.at[kept++] = *s;
	}
	view->segments.len = kept;
	view->by_segments = true;
}

bool kernel_from_kcore(struct finder *f, struct image *image)
{
	struct file_view view = { .blob = kcore_file(f, image, "kcore") };

	if (!view.blob)
		return false;
	uint64_t traced = finder_kernel_base(f, image->dso);
	uint64_t base = base_in(f, image, kcore_file(f, image, "kallsyms"),
				kcore_file(f, image, "modules"));

	/* Without a list, only the capture's own kcore is sure to be of the same boot. */
	if (base == UNKNOWN && !view.blob->image)
		base = traced;
	if (base == UNKNOWN)
		return false;
	elf_segments(&f->blobs, view.blob, &view.segments);
	kernel_rebase(&view, base);
	/* perf copies the kernel from _stext on, so its first bytes may be absent. */
	if (image->kind == DSO_MODULE ? !segments_find(&view.segments, 0) : !view.segments.len) {
		file_view_free(&view);
		return false;
	}
	image->code = view;
	image->from_kcore = true;
	image->from_other_boot = traced != UNKNOWN && traced && traced != base;
	return true;
}

struct kallsyms_search {
	struct finder *finder;
	const struct image *image;
	struct blob *found;
	uint64_t base;
};

static bool offer_kallsyms(void *arg, struct blob *b, enum search_clue clue)
{
	struct kallsyms_search *k = arg;

	if (clue == CLUE_HOST || elf_facts(&k->finder->blobs, b)->is_elf)
		return false;
	k->base = base_in(k->finder, k->image, b, NULL);
	k->found = k->base == UNKNOWN ? NULL : b;
	return k->found;
}

char *kernel_kallsyms(struct finder *f, const struct image *image, uint64_t *base)
{
	struct kallsyms_search k = { f, image, kcore_file(f, image, "kallsyms"), UNKNOWN };
	const char *kernel_id = image->kind == DSO_KERNEL ? image->build_id : f->kernel.build_id;

	if (k.found)
		k.base = base_in(f, image, k.found, kcore_file(f, image, "modules"));
	if (k.base == UNKNOWN) {
		struct search s = {
			.build_id = kernel_id,
			.paths = (const char *const[]){ NULL },
			.cached = (const char *const[]){ "/kallsyms", NULL },
			.offer = offer_kallsyms,
			.arg = &k,
		};

		k.found = NULL;
		/*
		 * One that is filed under the kernel's ID is surer than one that is only named so.
		 */
		if (!search_run(f, &s)) {
			s.build_id = NULL;
			s.paths = (const char *const[]){ "/proc/kallsyms", NULL };
			search_run(f, &s);
		}
	}
	*base = k.base;
	return text_of(f, k.found);
}

/* The kernel's global functions, by their distance from the module. */
struct exports {
	struct keyset names;
	VEC(uint64_t) distances;
};

static void add_export(struct exports *e, const char *name, size_t len, uint64_t distance)
{
	if (keyset_add(&e->names, name, len, NULL) == e->distances.len)
		VEC_PUSH(&e->distances, distance);
}

static uint64_t find_export(void *arg, const char *name)
{
	const struct exports *e = arg;
	uint32_t number = keyset_find(&e->names, name, strlen(name));

	return number == KEYSET_NONE ? UNKNOWN : e->distances.at[number];
}

/* `distance` is from the module to where the kernel's `off` is 0. */
static void exports_of_vmlinux(struct finder *f, const struct file_view *vmlinux, uint64_t distance,
			       struct exports *e)
{
	struct elf_file file = elf_file_open(&f->blobs, vmlinux->blob);
	struct elf_section s;
	Elf_Data *data = file.elf && elf_section_named(file.elf, ".symtab", &s)
				 ? elf_section_data(&s)
				 : NULL;
	GElf_Sym sym;

	for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(file.elf, s.header.sh_link, sym.st_name);
		uint64_t off = segments_offset(&vmlinux->segments, sym.st_value);

		if (name && off != UNKNOWN && GELF_ST_BIND(sym.st_info) != STB_LOCAL)
			add_export(e, name, strlen(name), distance + off);
	}
	elf_file_close(&file);
}

static void load_exports(struct finder *f, uint64_t module_base, struct exports *e)
{
	struct image kernel = { .dso = f->kernel.dso, .build_id = f->kernel.build_id };
	uint64_t distance = finder_kernel_base(f, kernel.dso) - module_base, base;

	image_find_elf(f, &kernel);
	if (kernel.code.blob) {
		exports_of_vmlinux(f, &kernel.code, distance, e);
	} else {
		char *text = kernel_kallsyms(f, &kernel, &base);
		const char *at = text ? text : "";

		for (struct text_symbol sym; kallsyms_next(&at, &sym);)
			if (!sym.module_len && (sym.type == 'T' || sym.type == 'W'))
				add_export(e, sym.name, sym.name_len,
					   distance + (sym.address - base));
		free(text);
	}
	image_free(&kernel);
}

void kernel_link_module(struct finder *f, struct image *module)
{
	uint64_t base = finder_kernel_base(f, module->dso), end = 0;
	struct exports e = { 0 };

	if (f->kernel.dso && base != UNKNOWN)
		load_exports(f, base, &e);
	VEC_EACH(s, &module->code.segments)
		end = MAX(end, s->off + s->file_size);
	module_link(&f->blobs, module->code.blob, (end + 3) & ~UINT64_C(3), find_export, &e,
		    &module->patches);
	keyset_free(&e.names);
	VEC_FREE(&e.distances);
}
