#include "image/search/image.h"

#include "base/bisect.h"
#include "base/text.h"
#include "image/search/internal.h"
#include "image/search/kallsyms.h"
#include "image/search/kernel.h"

/* Generated code counts its `off` from address 0, so its hint says where the dump lay. */
static bool from_dump(struct finder *f, struct image *image)
{
	const char *at = image->hint ? strrchr(image->hint, '@') : NULL;
	uint64_t address;

	if (!at || !text_to_u64(at + 1, &address))
		return false;
	struct blob *b = blob_on_host(
		&f->blobs, finder_format(f, "%.*s", (int)(at - image->hint), image->hint));

	if (!b)
		return false;
	uint64_t size = MIN(b->size, UINT64_MAX - address);

	image->code = (struct file_view){ .blob = b, .by_segments = true };
	VEC_PUSH(&image->code.segments, (struct segment){ .off = address,
							  .address = address,
							  .file_size = size,
							  .memory_size = size,
							  .zeros_off = address + size });
	return true;
}

void image_find(struct finder *f, struct image *image)
{
	if (dso_in_kernel(image->kind) && kernel_from_kcore(f, image))
		return;
	if (image->kind == DSO_KSYMBOL) {
		image->problem = &FINDING_KERNEL_MISSING;
		image->explanation = xstrdup("The kernel generated it, so no file holds it.");
		return;
	}
	if (image->kind == DSO_ANONYMOUS && from_dump(f, image))
		return;
	if (image->kind == DSO_ANONYMOUS || image->kind == DSO_KCORE) {
		image->problem =
			image->kind == DSO_KCORE ? &FINDING_KERNEL_MISSING : &FINDING_JIT_CODE;
		image->explanation = xstrdup(image->kind == DSO_KCORE ? "There is no kcore."
								      : "No file holds it.");
		return;
	}
	choose_elf(f, image);
}

void image_find_elf(struct finder *f, struct image *image)
{
	choose_elf(f, image);
}

void image_free(struct image *image)
{
	file_view_free(&image->code);
	file_view_free(&image->debug_only);
	VEC_FREE(&image->patches);
	free(image->explanation);
	*image = (struct image){ image->dso, image->build_id, image->hint, .kind = image->kind };
}

const char *image_build_id(struct finder *f, const struct image *image)
{
	const char *own = image->code.blob && !image->from_kcore
				  ? elf_facts(&f->blobs, image->code.blob)->build_id
				  : NULL;

	return own ? finder_keep(f, own) : image->build_id;
}

bool image_has_code(const struct image *image, uint64_t off, uint64_t *first, uint64_t *last)
{
	uint64_t size = image->code.blob ? image->code.blob->size : 0;

	if (!image->code.by_segments) {
		*first = off < size ? 0 : size;
		*last = off < size ? size - 1 : UINT64_MAX;
		return off < size;
	}
	*first = 0;
	*last = UINT64_MAX;
	VEC_EACH(s, &image->code.segments) {
		uint64_t len = s->file_off < size ? MIN(s->file_size, size - s->file_off) : 0;

		if (!len)
			continue;
		if (off < s->off) {
			*last = MIN(*last, s->off - 1);
		} else if (off - s->off >= len) {
			*first = MAX(*first, s->off + len);
		} else {
			*first = s->off;
			*last = s->off + len - 1;
			return true;
		}
	}
	return false;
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
	struct image kernel = image_of(f->places->kernel.dso, f->places->kernel.build_id, NULL);
	uint64_t distance = finder_kernel_base(f, kernel.dso) - module_base, base;

	choose_elf(f, &kernel);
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

/* Links a module that was read from its file, against the kernel's symbols if they can be had. */
static void link_module(struct finder *f, struct image *module)
{
	uint64_t base = finder_kernel_base(f, module->dso);
	struct exports e = { 0 };

	if (f->places->kernel.dso && base != UNKNOWN)
		load_exports(f, base, &e);
	module_link(&f->blobs, module->code.blob, &module->code.segments, find_export, &e,
		    &module->patches);
	keyset_free(&e.names);
	VEC_FREE(&e.distances);
}

static void apply_patches(const module_patch_list *patches, uint64_t off, uint8_t *bytes,
			  size_t len)
{
	size_t low = VEC_BISECT(patch, patches, patch->off + 4 <= off);

	for (; low < patches->len && patches->at[low].off < off + len; low++)
		for (unsigned i = 0; i < 4; i++)
			if (patches->at[low].off + i - off < len)
				bytes[patches->at[low].off + i - off] =
					(uint8_t)(patches->at[low].word >> 8 * i);
}

size_t image_read(struct finder *f, struct image *image, uint64_t off, void *to, size_t len)
{
	const struct segment *s;
	size_t done = 0, got = 1;

	if (!image->code.blob)
		return 0;
	if (!image->code.by_segments)
		return blob_read(&f->blobs, image->code.blob, off, to, len);
	if (image->kind == DSO_MODULE && !image->from_kcore && !image->is_linked)
		link_module(f, image);
	image->is_linked = true;
	for (; done < len && got && (s = segments_find(&image->code.segments, off + done));
	     done += got) {
		uint64_t into = off + done - s->off;

		got = blob_read(&f->blobs, image->code.blob, s->file_off + into, (char *)to + done,
				(size_t)MIN(len - done, s->file_size - into));
	}
	apply_patches(&image->patches, off, to, done);
	return done;
}
