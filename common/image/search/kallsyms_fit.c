/*
 * Tests a kallsyms against the capture, since it has no build ID. The kernel's map starts at a
 * symbol, whose address tells the boot. perf ends it at _edata or _etext, so its length tells the
 * kernel. And in the boot that was traced, each module's functions lie inside its map.
 */
#include "image/search/internal.h"

enum {
	PAGE = 4096,
	KERNEL_BYTES_MAX = 1 << 30,
	STUB_BYTES_MIN = 24, /* a function that lies this far into its page may follow stubs */
};

static const struct kernel_map *map_of(const struct kernel_maps *k, const char *dso)
{
	uint32_t number = dso ? keyset_find(&k->names, dso, strlen(dso)) : KEYSET_NONE;

	return number == KEYSET_NONE || !k->maps.at[number].base ? NULL : &k->maps.at[number];
}

/* UNKNOWN if the recorder let the map run on to a module, or to the top. */
static uint64_t kernel_length(const struct kernel_maps *k, const struct kernel_map *own)
{
	VEC_EACH(map, &k->maps)
		if (map->base == own->end)
			return UNKNOWN;
	return own->end - own->base < KERNEL_BYTES_MAX ? own->end - own->base : UNKNOWN;
}

static const struct kallsyms_module *listed_module(const struct kallsyms_summary *s,
						   const char *dso)
{
	char *name = dso_module_name(dso);
	uint32_t number = keyset_find(&s->names, name, strlen(name));

	free(name);
	return number == KEYSET_NONE ? NULL : &s->modules.at[number];
}

static bool lies_in(const struct kallsyms_module *m, const struct kernel_map *map)
{
	return m->lowest >= map->base && m->highest < map->end;
}

/* A single module may have been loaded again since. */
static bool most_modules_moved(const struct kernel_maps *k, const struct kallsyms_summary *s)
{
	long moved = 0;

	for (uint32_t i = 0; i < k->maps.len; i++) {
		const char *dso = keyset_key(&k->names, i);
		const struct kallsyms_module *m =
			dso_kind(dso) == DSO_MODULE ? listed_module(s, dso) : NULL;

		if (m && k->maps.at[i].base)
			moved += lies_in(m, &k->maps.at[i]) ? -1 : 1;
	}
	return moved > 1;
}

/* Whether this kernel's modules start with their functions, and not with the loader's stubs. */
static bool functions_come_first(const struct kernel_maps *k, const struct kallsyms_summary *s)
{
	for (uint32_t i = 0; i < s->modules.len; i++) {
		const char *name = keyset_key(&s->names, i);
		uint64_t lowest = s->modules.at[i].lowest;

		if (!streq(name, "bpf") && !starts_with(name, "__builtin__") && lowest != UNKNOWN &&
		    lowest % PAGE >= STUB_BYTES_MIN)
			return false;
	}
	return !k->erratum_843419;
}

static const struct kallsyms_summary *summary_of(struct finder *f, const struct blob *b,
						 const char *symbol)
{
	struct kernel_maps *k = &f->places->kernel;

	VEC_EACH(known, &k->lists)
		if (known->blob == b && known->size == b->size && streq(known->symbol, symbol))
			return &known->summary;
	char *text = blob_text(&f->blobs, b, SYMBOL_TEXT_MAX);

	VEC_PUSH(&k->lists,
		 (struct known_kallsyms){ b, b->size, finder_keep(f, symbol),
					  kallsyms_summarize(text ? text : "", symbol) });
	free(text);
	return &k->lists.at[k->lists.len - 1].summary;
}

/* Sets `is_traced_boot`, and returns why the list is not of the traced kernel, or NULL. */
static const char *test_kernel(struct finder *f, const struct kallsyms_summary *s,
			       struct kallsyms_fit *fit)
{
	const struct kernel_maps *k = &f->places->kernel;
	const struct kernel_map *map = map_of(k, k->dso);
	bool compares = map && s->start != UNKNOWN;
	uint64_t length = compares ? kernel_length(k, map) : UNKNOWN;

	fit->is_traced_boot = (!compares || s->start == map->base) && !most_modules_moved(k, s);
	fit->is_proven = compares && fit->is_traced_boot;
	if (length == UNKNOWN || (s->text_end == UNKNOWN && s->data_end == UNKNOWN))
		return fit->is_traced_boot
			       ? NULL
			       : "is of another boot, and nothing shows that its kernel is the one that ran";
	if (s->text_end == s->start + length || s->data_end == s->start + length)
		return NULL;
	return finder_format(f,
			     "is of another kernel: the one that ran has 0x%" PRIx64
			     " bytes, and neither _etext nor _edata lies that far in",
			     length);
}

static void place_module(struct finder *f, const struct image *image,
			 const struct kallsyms_summary *s, const struct blob *modules,
			 struct kallsyms_fit *fit)
{
	const struct kernel_maps *k = &f->places->kernel;
	const struct kallsyms_module *m = listed_module(s, image->dso);
	const struct kernel_map *map = map_of(k, image->dso);

	fit->from = m ? m->from : 0;
	fit->to = m ? m->to : 0;
	fit->base = kernel_module_base(f, modules, image->dso);
	if (fit->base != UNKNOWN || !m || !m->lowest || m->lowest == UNKNOWN)
		return;
	uint64_t page = m->lowest - m->lowest % PAGE;

	if (map && fit->is_traced_boot && lies_in(m, map)) {
		fit->base = map->base;
	} else if (map && (fit->is_proven || m->highest - page >= map->end - map->base)) {
		fit->objection = "does not fit the module's map, so it may list another build";
	} else if (!map || functions_come_first(k, s) ||
		   m->highest - page + PAGE >= map->end - map->base) {
		fit->base = page;
		fit->is_inferred = true;
	} else {
		fit->objection = "is of another boot, and does not tell where the module began";
	}
}

struct kallsyms_fit kallsyms_fit(struct finder *f, const struct image *image,
				 const struct blob *kallsyms, const struct blob *modules,
				 bool is_traced_kernel)
{
	const char *kernel = image->kind == DSO_KERNEL ? image->dso : f->places->kernel.dso;
	const struct kallsyms_summary *s =
		summary_of(f, kallsyms, kernel ? dso_kernel_symbol(kernel) : "_text");
	struct kallsyms_fit fit = { .base = UNKNOWN };
	const char *objection = s->start ? test_kernel(f, s, &fit) : "hides its addresses";

	if (objection && (!s->start || !is_traced_kernel))
		fit.objection = objection;
	else if (image->kind == DSO_MODULE)
		place_module(f, image, s, modules, &fit);
	else if (image->kind == DSO_KERNEL)
		fit.base = s->start;
	else if (fit.is_traced_boot)
		fit.base = 0;
	/* The same kernel may have run another build of a module. */
	fit.is_proven |= is_traced_kernel && !fit.is_inferred;
	return fit;
}
