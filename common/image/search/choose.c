/* Chooses among the files that a search offers, and explains a miss. */
#include "files/file_log.h"
#include "image/search/internal.h"
#include "image/search/kernel.h"
#include "image/search/package.h"
#include "image/search/paths.h"

#include <errno.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>

struct choice {
	struct finder *finder;
	struct image *image;
	bool accepts_any_id;
	bool has_refuted; /* the samples contradict some file */
	struct buf refusals;
	VEC(const struct blob *) seen;
};

/* Notes why a file will not do, and returns false. A NULL `problem` leaves it merely missing. */
static bool PRINTF_LIKE(4) refuse(struct choice *c, const struct blob *b,
				  const struct finding_kind *problem, const char *format, ...)
{
	char why[512];
	va_list args;

	va_start(args, format);
	vsnprintf(why, sizeof(why), format, args);
	va_end(args);
	buf_printf(&c->refusals, "%s %s. ", b->name, why);
	if (problem && c->image->problem != &FINDING_IMAGE_NO_CODE)
		c->image->problem = problem;
	return false;
}

static bool is_traced_build(struct choice *c, struct blob *b, enum search_clue clue)
{
	const struct elf_facts *facts = elf_facts(&c->finder->blobs, b);
	const char *wanted = c->image->build_id;
	/* This host may well have a program of its own at that path, which is no mismatch. */
	const struct finding_kind *mismatch = clue == CLUE_HOST ? NULL : &FINDING_IMAGE_MISMATCH;

	if (c->image->kind == DSO_DUMP && !wanted)
		return true;
	if (!facts->is_elf) {
		if (!wanted && clue != CLUE_HOST && dso_is_package(c->image->dso))
			return true;
		return refuse(c, b, mismatch, "is not an ELF file");
	}
	if (facts->machine != EM_AARCH64 && facts->machine != EM_ARM)
		return refuse(c, b, mismatch, "is not for Arm (its ELF machine is %u)",
			      facts->machine);
	if (facts->machine == EM_AARCH64 && c->finder->only_32bit)
		return refuse(c, b, mismatch, "is for AArch64, but the traced machine is 32-bit");
	if (!wanted || (facts->build_id && build_id_equal(wanted, facts->build_id)))
		return true;
	if (c->accepts_any_id && clue != CLUE_HOST)
		return c->image->wrong_build_id = true;
	return refuse(c, b, &FINDING_IMAGE_MISMATCH, "has %s%s, not %s",
		      facts->build_id ? "build ID " : "no build ID",
		      facts->build_id ? facts->build_id : "", wanted);
}

/*
 * objcopy gives a debug file new offsets. Linkers put each segment at the first offset that suits
 * its address, so the old ones can be worked out.
 */
static void restore_offsets(segment_list *segments)
{
	bool were_changed = false;
	uint64_t next = 0;

	VEC_EACH(s, segments)
		were_changed |= s->exec && s->file_size < s->memory_size;
	if (!were_changed)
		return;
	VEC_EACH(s, segments) {
		s->off = s->file_off = next + (s->address - next) % MAX(s->align, 1);
		s->file_size = s->memory_size;
		s->zeros_off = next = s->off + s->memory_size;
	}
}

/* Lays an ELF file out as this binary. Returns false if it cannot be one of that kind. */
static bool make_view(struct finder *f, const struct image *image, struct blob *b,
		      struct file_view *view)
{
	const struct elf_facts *facts = elf_facts(&f->blobs, b);
	uint64_t base = 0;

	if (image->kind == DSO_MODULE
		    ? facts->type != ET_REL
		    : image->kind == DSO_KERNEL &&
			      (base = elf_symbol_value(&f->blobs, b,
						       dso_kernel_symbol(image->dso))) == UNKNOWN)
		return false;
	*view = (struct file_view){ .blob = b, .by_segments = image->kind == DSO_MODULE };
	if (image->kind == DSO_MODULE)
		kernel_place_module(f, image, view);
	else
		elf_segments(&f->blobs, b, &view->segments);
	if (image->kind == DSO_KERNEL)
		kernel_rebase(view, base);
	else if (facts->debug_only)
		restore_offsets(&view->segments);
	return true;
}

static bool is_new_offer(struct choice *c, const struct blob *b)
{
	VEC_EACH(seen, &c->seen)
		if (*seen == b)
			return false;
	VEC_PUSH(&c->seen, b);
	return true;
}

static bool offer_code(void *arg, struct blob *b, enum search_clue clue)
{
	struct choice *c = arg;
	struct image *image = c->image;
	struct blobs *blobs = &c->finder->blobs;
	struct file_view view;

	if (!is_new_offer(c, b))
		return false;
	if (image->kind == DSO_MODULE && !elf_facts(blobs, b)->is_elf) {
		struct blob *unpacked = blob_decompress(blobs, b, 0, b->size);

		b = unpacked ? unpacked : b;
	}
	if (!is_traced_build(c, b, clue))
		return false;
	if (!make_view(c->finder, image, b, &view))
		return image->kind == DSO_MODULE
			       ? refuse(c, b, &FINDING_IMAGE_MISMATCH, "is not a kernel module")
			       : refuse(c, b, NULL,
					"has no symbol %s, by which the kernel is placed",
					dso_kernel_symbol(image->dso));
	const struct elf_facts *facts = elf_facts(blobs, b);

	if (facts->debug_only || (image->kind == DSO_MODULE && facts->machine == EM_ARM)) {
		file_view_free(&image->debug_only);
		image->debug_only = view;
		return refuse(
			c, b, &FINDING_IMAGE_NO_CODE,
			facts->debug_only
				? "is a debug-info file, without the code"
				: "is a 32-bit module, whose code can only be taken from kcore");
	}
	struct verdict verdict = evidence_test(c->finder, image, &view);

	if (verdict.is_refuted) {
		file_view_free(&view);
		c->has_refuted = true;
		return refuse(
			c, b, NULL,
			"is not the file that ran: of %zu loads, stores and branches that were sampled, it lacks %zu",
			verdict.tested, verdict.contradicted);
	}
	image->code = view;
	image->from_host = clue == CLUE_HOST;
	return true;
}

static const struct finding_kind *missing(enum dso_kind kind)
{
	if (kind == DSO_DUMP)
		return &FINDING_DUMP_MISSING;
	if (kind == DSO_VDSO)
		return &FINDING_VDSO_MISSING;
	return dso_in_kernel(kind) ? &FINDING_KERNEL_MISSING : &FINDING_IMAGE_MISSING;
}

/* An --image file is taken for the kernel if its name holds "vmlinux". */
static bool offer_given_kernels(struct choice *c)
{
	VEC_EACH(g, &c->finder->given)
		if (strstr(path_base(g->name), "vmlinux") && offer_code(c, g->blob, CLUE_PATH))
			return true;
	return false;
}

static int on_glob_error(const char *folder, int cause)
{
	errno = cause;
	stop_if_exhausted(folder);
	return 0;
}

/* The capture need not tell the kernel's release, so any will do that has the build ID. */
static bool offer_installed_kernels(struct choice *c, const char *root)
{
	static const char *const patterns[] = {
		"/boot/vmlinux-*",
		"/usr/lib/debug/boot/vmlinux-*",
		"/usr/lib/debug/lib/modules/*/vmlinux",
		"/lib/modules/*/build/vmlinux",
	};
	struct blobs *blobs = &c->finder->blobs;
	struct buf pattern = { 0 };
	bool taken = false;

	for (unsigned i = 0; root && c->image->build_id && i < COUNT_OF(patterns) && !taken; i++) {
		glob_t matches = { 0 };

		pattern.len = 0;
		for (const char *at = root; *at; at++)
			buf_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
		buf_puts(&pattern, patterns[i]);
		file_log_pattern(buf_string(&pattern));
		if (glob(buf_string(&pattern), 0, on_glob_error, &matches) == GLOB_NOSPACE)
			out_of_memory();
		for (size_t k = 0; k < matches.gl_pathc && !taken; k++) {
			struct blob *b = blob_on_host(blobs, matches.gl_pathv[k]);
			const char *id = b ? elf_facts(blobs, b)->build_id : NULL;

			taken = id && build_id_equal(id, c->image->build_id) &&
				offer_code(c, b, CLUE_PATH);
		}
		globfree(&matches);
	}
	buf_free(&pattern);
	return taken;
}

static bool search_kernel(struct choice *c, const struct search *s)
{
	return (!s->hint && offer_given_kernels(c)) || search_run(c->finder, s) ||
	       offer_given_kernels(c) ||
	       offer_installed_kernels(c, c->finder->places->symfs_folder) ||
	       offer_installed_kernels(c, "");
}

static bool offer_package(void *arg, struct blob *b, enum search_clue clue)
{
	struct choice *c = arg;
	const char *entry = dso_package_entry(c->image->dso);
	struct blobs *blobs = &c->finder->blobs;

	if (elf_facts(blobs, b)->is_elf)
		return offer_code(c, b, clue);
	if (!is_new_offer(c, b))
		return false;
	struct blob *library = package_extract(blobs, b, entry);

	return library ? offer_code(c, library, clue)
		       : refuse(c, b, NULL, "holds no uncompressed %.200s", entry);
}

/* A library that ran from a package is looked for in that, and then as a file of its own. */
static bool search_file(struct choice *c, const struct search *s)
{
	const char *dso = c->image->dso, *entry = dso_package_entry(dso);
	const char *package[] = {
		entry ? finder_format(c->finder, "%.*s", (int)(entry - 2 - dso), dso) : NULL, NULL
	};
	struct search in_package = *s;

	in_package.paths = package;
	in_package.offer = offer_package;
	in_package.served_as = NULL;
	return (entry && search_run(c->finder, &in_package)) || search_run(c->finder, s);
}

void choose_elf(struct finder *f, struct image *image)
{
	struct choice c = { .finder = f, .image = image };
	struct buf tried = { 0 };
	struct arena arena = { 0 };
	struct search s = paths_to_search(f, image, false, &arena);
	bool found = false;

	s.offer = offer_code;
	s.arg = &c;
	s.tried = &tried;
	s.served_as = "executable";
	/* Even with --ignore-build-id, the right build comes first wherever it is. */
	for (int pass = 0; pass <= f->any_build_id && !found; pass++) {
		c.accepts_any_id = pass;
		c.seen.len = c.refusals.len = tried.len = 0;
		image->problem = missing(image->kind);
		found = image->kind == DSO_KERNEL ? search_kernel(&c, &s) : search_file(&c, &s);
	}
	/* A debug file cannot be tested, and is most likely that of the file that failed. */
	if (c.has_refuted) {
		file_view_free(&image->debug_only);
		image->problem = &FINDING_IMAGE_REFUTED;
	}
	if (found)
		image->problem = NULL;
	else
		image->explanation =
			xasprintf("%s%s%s.", buf_string(&c.refusals),
				  tried.len ? "Looked in: " : "There was no place to look",
				  buf_string(&tried));
	VEC_FREE(&c.seen);
	buf_free(&c.refusals);
	buf_free(&tried);
	arena_free(&arena);
}
