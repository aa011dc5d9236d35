#include "image/search/kernel.h"

#include "image/search/internal.h"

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

uint64_t kernel_module_base(struct finder *f, const struct blob *modules, const char *dso)
{
	char *text = modules ? blob_text(&f->blobs, modules, SYMBOL_TEXT_MAX) : NULL;
	char *name = dso_module_name(dso);
	uint64_t base = text ? modules_base(text, name) : UNKNOWN;

	free(name);
	free(text);
	return base;
}

/* Keeps what kernel_report will say of a list, once for each. */
static void note_doubt(struct finder *f, const struct blob *list, const char *objection)
{
	VEC_EACH(doubt, &f->places->kernel_doubts)
		if (doubt->list == list && !doubt->objection == !objection)
			return;
	VEC_PUSH(&f->places->kernel_doubts, (struct kernel_doubt){ list, objection, false });
}

void kernel_report(struct finder *f, struct findings *findings)
{
	VEC_EACH(doubt, &f->places->kernel_doubts) {
		const char *name = doubt->list->name;

		if (doubt->is_reported)
			continue;
		doubt->is_reported = true;
		if (doubt->objection)
			findings_raise(findings, &FINDING_KALLSYMS_MISMATCH, name, 1, UNKNOWN,
				       "%s %s. It is not used, nor is a kcore beside it.", name,
				       doubt->objection);
		else
			findings_raise(
				findings, &FINDING_KALLSYMS_UNVERIFIED, name, 1, UNKNOWN,
				"Names come from %s. It fits the capture, but is not known to be of the boot that was traced.",
				name);
	}
}

/* perf itself copied the kcore_dir that came with the capture. */
static struct kallsyms_fit fit_of_kcore_dir(struct finder *f, const struct image *image,
					    const struct blob *kallsyms)
{
	return kallsyms_fit(f, image, kallsyms, kcore_file(f, image, "modules"), !kallsyms->image);
}

/* The address in kcore at which the image's `off` is 0, or UNKNOWN. */
static uint64_t base_in_kcore(struct finder *f, const struct image *image, const struct blob *kcore)
{
	const struct blob *kallsyms = kcore_file(f, image, "kallsyms");
	uint64_t base = image->kind == DSO_KCORE ? 0 : UNKNOWN;

	if (kallsyms) {
		struct kallsyms_fit fit = fit_of_kcore_dir(f, image, kallsyms);

		if (fit.objection && kcore->image)
			note_doubt(f, kallsyms, fit.objection);
		if (fit.base != UNKNOWN || kcore->image)
			return fit.base;
	} else if (image->kind == DSO_MODULE) {
		base = kernel_module_base(f, kcore_file(f, image, "modules"), image->dso);
	}
	/* Without a list, only the capture's own kcore is sure to be of the same boot. */
	return base == UNKNOWN && !kcore->image ? finder_kernel_base(f, image->dso) : base;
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
	uint64_t base = base_in_kcore(f, image, view.blob);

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
	bool needs_certain_base;
	bool is_filed; /* what is offered lies under the kernel's build ID */
	const struct blob *found, *refused;
	struct kallsyms_fit fit;
	const char *objection;
};

static bool consider(struct kallsyms_search *k, const struct blob *b, struct kallsyms_fit fit)
{
	if (fit.objection && !k->refused) {
		k->refused = b;
		k->objection = fit.objection;
	}
	if (fit.base == UNKNOWN || (fit.is_inferred && k->needs_certain_base))
		return false;
	k->found = b;
	k->fit = fit;
	return true;
}

static bool offer_kallsyms(void *arg, struct blob *b, enum search_clue clue)
{
	struct kallsyms_search *k = arg;

	return clue != CLUE_HOST && !elf_facts(&k->finder->blobs, b)->is_elf &&
	       consider(k, b, kallsyms_fit(k->finder, k->image, b, NULL, k->is_filed));
}

static bool find_kallsyms(struct kallsyms_search *k)
{
	struct finder *f = k->finder;
	const struct image *image = k->image;
	const char *kernel = f->places->kernel.dso;
	const struct blob *beside = kcore_file(f, image, "kallsyms");
	struct search s = {
		.build_id =
			image->kind == DSO_KERNEL ? image->build_id : f->places->kernel.build_id,
		.paths = (const char *const[]){ NULL },
		.cached = (const char *const[]){ "/kallsyms", NULL },
		.root = search_root_of(f, image->hint, image->dso),
		.offer = offer_kallsyms,
		.arg = k,
	};
	const char *const by_name[] = { "/proc/kallsyms", NULL };

	k->is_filed = true;
	if ((beside && consider(k, beside, fit_of_kcore_dir(f, image, beside))) ||
	    search_run(f, &s))
		return true;
	k->is_filed = false;
	s.build_id = NULL;
	s.paths = by_name;
	s.tests_offers = kernel && finder_kernel_base(f, kernel);
	return search_run(f, &s);
}

char *kernel_kallsyms(struct finder *f, const struct image *image, uint64_t *base)
{
	struct kallsyms_search k = { .finder = f, .image = image };

	*base = UNKNOWN;
	if (!find_kallsyms(&k)) {
		if (k.refused)
			note_doubt(f, k.refused, k.objection);
		return NULL;
	}
	if (!k.fit.is_proven)
		note_doubt(f, k.found, NULL);
	*base = k.fit.base;
	return blob_text(&f->blobs, k.found, SYMBOL_TEXT_MAX);
}

void kernel_place_module(struct finder *f, const struct image *image, struct file_view *view)
{
	struct kallsyms_search k = { .finder = f, .image = image, .needs_certain_base = true };
	char *lines = NULL, *name = dso_module_name(image->dso);

	if (find_kallsyms(&k)) {
		size_t len = (size_t)(k.fit.to - k.fit.from);

		lines = xmalloc(len + 1);
		lines[blob_read(&f->blobs, k.found, k.fit.from, lines, len)] = '\0';
	}
	module_segments(&f->blobs, view->blob,
			&(struct module_loading){ f->places->kernel.erratum_843419, lines, name,
						  k.fit.base },
			&view->segments);
	free(name);
	free(lines);
}
