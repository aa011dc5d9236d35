#include "image/search/kernel.h"

#include "image/search/internal.h"
#include "image/search/kallsyms.h"

/* A file of the folder that `perf record --kcore` makes. */
static struct blob *kcore_file(struct finder *f, const struct image *image, const char *name)
{
	const char *folder = f->places->kcore_folder;

	if (image->hint && streq(path_base(image->hint), "kcore"))
		return finder_kcore_file(f, finder_format(f, "%.*s%s", path_folder_len(image->hint),
							  image->hint, name));
	return folder ? finder_kcore_file(f, finder_format(f, "%s/%s", folder, name))
		      : file_index_named(&f->places->carried,
					 finder_format(f, "kcore_dir/%s", name));
}

static char *text_of(struct finder *f, const struct blob *b)
{
	return b ? blob_text(&f->blobs, b, SYMBOL_TEXT_MAX) : NULL;
}

/* The address at which the image's `off` is 0 by these lists, or UNKNOWN. Either may be NULL. */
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
	const char *kernel_id =
		image->kind == DSO_KERNEL ? image->build_id : f->places->kernel.build_id;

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
		/* A kallsyms that is filed under the kernel's ID comes before one of that name. */
		if (!search_run(f, &s)) {
			s.build_id = NULL;
			s.paths = (const char *const[]){ "/proc/kallsyms", NULL };
			search_run(f, &s);
		}
	}
	*base = k.base;
	return text_of(f, k.found);
}
