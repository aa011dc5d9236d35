#include "image/search/search.h"

#include "image/search/debuginfod.h"
#include "image/search/hex_file.h"
#include "image/search/internal.h"

#include <errno.h>

/* Adds to the list of the places that were tried. */
#define NOTE_PLACE(s, format, ...) \
	((s)->tried \
		 ? buf_printf((s)->tried, "%s" format, (s)->tried->len ? ", " : "", __VA_ARGS__) \
		 : (void)0)

static bool offer(const struct search *s, struct blob *b, enum search_clue clue)
{
	return b && s->offer(s->arg, b, clue);
}

static bool try_host(struct finder *f, const struct search *s, const char *folder, const char *path,
		     enum search_clue clue)
{
	char *whole = xasprintf("%s%s%s", folder, *path == '/' ? "" : "/", path);
	struct blob *b = blob_on_host(&f->blobs, whole);

	if (b || errno == ENOENT || errno == ENOTDIR)
		NOTE_PLACE(s, "%.1000s", whole);
	else
		NOTE_PLACE(s, "%.1000s (%s)", whole,
			   errno == EINVAL ? "not a regular file" : strerror(errno));
	free(whole);
	return offer(s, b, clue);
}

/* A recorded path must not lead out of the root. */
static bool try_root(struct finder *f, const struct search *s, const char *root,
		     enum search_clue clue)
{
	for (const char *const *path = s->paths; *path; path++)
		if (!starts_with(*path, "../") && !strstr(*path, "/../") &&
		    (clue != CLUE_HOST || **path == '/') && try_host(f, s, root, *path, clue))
			return true;
	return false;
}

enum { ID_SPELLINGS = 3, ID_ROOM = 2 * BUILD_ID_BYTES_MAX + 1 };

/*
 * The ID as it was recorded, then without its padding, then padded as old recorders file it.
 * Returns false for a spelling that repeats the first, and for an ID that is unfit for a path.
 */
static bool spell_id(const char *id, int spelling, char *to)
{
	size_t len = id ? strlen(id) : 0, bare = id ? build_id_length(id) : 0;
	size_t lengths[ID_SPELLINGS] = { len, bare <= 16 ? 16 : bare <= 32 ? 32 : len, 40 };

	if (len <= 2 || len >= ID_ROOM || strspn(id, "0123456789abcdef") != len ||
	    (spelling && lengths[spelling] == len))
		return false;
	memset(to, '0', lengths[spelling]);
	memcpy(to, id, MIN(len, lengths[spelling]));
	to[lengths[spelling]] = '\0';
	return true;
}

/* Each ending is a file in perf's folder for the ID, or a suffix as distributions use it. */
static bool try_cache(struct finder *f, const struct search *s, const char *root,
		      const char *folder)
{
	char id[ID_ROOM];
	bool taken = false;

	for (int i = 0; i < ID_SPELLINGS; i++)
		for (const char *const *ending = s->cached;
		     !taken && spell_id(s->build_id, i, id) && *ending; ending++) {
			char *path = xasprintf("%s%s/.build-id/%.2s/%s%s", root, folder, id, id + 2,
					       *ending);

			if (!i && ending == s->cached)
				NOTE_PLACE(s, "%.1000s", path);
			taken = offer(s, blob_on_host(&f->blobs, path), CLUE_PATH);
			free(path);
		}
	return taken;
}

/* A kallsyms has no build ID of its own. perf files it under the kernel's: ID/ or XX/REST/. */
static bool try_filed_kallsyms(struct finder *f, const struct search *s,
			       const struct file_index *files)
{
	char id[ID_ROOM];

	for (int i = 0; i < 2 * ID_SPELLINGS; i++) {
		if (!spell_id(s->build_id, i / 2, id) || !streq(*s->cached, "/kallsyms"))
			continue;
		const char *path =
			finder_format(f, "%.2s%s%s/kallsyms", id, i % 2 ? "/" : "", id + 2);

		if (offer(s, file_index_ending_in(files, path), CLUE_PATH))
			return true;
	}
	return false;
}

static bool same_contents(struct blobs *blobs, struct blob *a, struct blob *b)
{
	const char *a_id = elf_facts(blobs, a)->build_id, *b_id = elf_facts(blobs, b)->build_id;

	if (a == b || a_id || b_id)
		return a == b || (a_id && b_id && streq(a_id, b_id));
	return a->size == b->size && blob_digest(blobs, a) == blob_digest(blobs, b);
}

/* Once a stage has joined captures, each may have brought its own build under one name. */
static bool has_rivals(struct finder *f, const struct search *s, const struct file_index *files)
{
	struct blob *b = *s->paths && !s->build_id ? file_index_ending_in(files, *s->paths) : NULL;

	for (const struct file_index_item *i = b ? file_index_by_base(files, *s->paths) : NULL; i;
	     i = file_index_item(files, i->same_base))
		if (streq(i->blob->name, b->name) && !same_contents(&f->blobs, b, i->blob)) {
			NOTE_PLACE(
				s,
				"%.500s (which differs from capture to capture: name the rows before the stage that joins them)",
				b->name);
			return true;
		}
	return false;
}

/* In a copy of a root, a file that lies deep has a path of its own, and so is another file. */
static bool is_candidate(const struct file_index_item *i, bool any_depth)
{
	return any_depth || strchr(i->name, '/') == strrchr(i->name, '/');
}

static bool try_base_name(struct finder *f, const struct search *s, const struct file_index *files,
			  bool any_depth, const char *path)
{
	const struct file_index_item *first = file_index_by_base(files, path), *i;
	struct blob *chosen = NULL;

	for (i = first; i && !s->build_id && !s->tests_offers;
	     i = file_index_item(files, i->same_base)) {
		if (!is_candidate(i, any_depth))
			continue;
		if (chosen && !same_contents(&f->blobs, chosen, i->blob)) {
			NOTE_PLACE(
				s,
				"%.500s and %.500s (which differ, and no build ID tells which is meant)",
				i->blob->name, chosen->name);
			return false;
		}
		chosen = i->blob;
	}
	for (i = first; i; i = file_index_item(files, i->same_base))
		if (is_candidate(i, any_depth) &&
		    offer(s, i->blob, files == &f->places->given ? CLUE_PATH : CLUE_NAME))
			return true;
	return false;
}

/* A name with no folder, such as vdso, ends the path of every file that is so called. */
static bool is_bare_name(const struct search *s, const char *path)
{
	return !s->only_if_exact && !strchr(path, '/');
}

static bool try_index(struct finder *f, const struct search *s, struct file_index *files,
		      const char *what)
{
	const char *const *path;

	file_index_list(files, &f->blobs);
	if (files->path || files->items.len)
		NOTE_PLACE(s, "%.1000s", what);
	if (!files->items.len)
		return false;
	for (const struct file_index_item *i =
		     s->build_id ? file_index_by_id(files, &f->blobs, s->build_id) : NULL;
	     i; i = file_index_item(files, i->same_id))
		if (offer(s, i->blob, CLUE_PATH))
			return true;
	if (try_filed_kallsyms(f, s, files))
		return true;
	for (path = s->paths; *path; path++)
		if (!is_bare_name(s, *path) &&
		    offer(s, file_index_ending_in(files, *path), CLUE_PATH))
			return true;
	for (path = s->paths; *path; path++)
		if (try_base_name(f, s, files, files->any_depth || is_bare_name(s, *path), *path))
			return true;
	return false;
}

static bool try_hint(struct finder *f, const struct search *s)
{
	struct blob *b = blob_on_host(&f->blobs, s->hint);
	bool is_itself = !b || s->only_if_exact || elf_facts(&f->blobs, b)->is_elf ||
			 (*s->paths && streq(path_base(*s->paths), path_base(s->hint)));
	struct file_index *archive = is_itself ? NULL : finder_archive(f, s->hint);

	if (!archive) {
		NOTE_PLACE(s, "%.1000s", s->hint);
		return offer(s, b ? hex_file_as_elf(&f->blobs, b, &(struct error){ 0 }) : NULL,
			     CLUE_PATH);
	}
	bool taken = try_index(f, s, archive, s->hint);

	/* The stage that wrote the hint may have had the archive as a --symdir. */
	for (const char *const *path = s->paths; *path && !taken && !archive->any_depth; path++)
		taken = try_base_name(f, s, archive, true, *path);
	return taken;
}

static bool try_exact(struct finder *f, const struct search *s)
{
	NOTE_PLACE(s, "%.1000s", "the files that came with the capture");
	return offer(s, file_index_named(&f->places->carried, *s->paths), CLUE_PATH) ||
	       try_index(f, s, &f->places->given, "the --image files");
}

bool search_run(struct finder *f, const struct search *s)
{
	struct finder_places *p = f->places;
	struct search quiet = *s;

	quiet.tried = NULL;
	if (s->hint && try_hint(f, s))
		return true;
	if (has_rivals(f, s, &p->carried))
		return false;
	if (s->only_if_exact)
		return try_exact(f, s);
	if (try_index(f, s, &p->given, "the --image files") ||
	    try_index(f, s, &p->carried, "the files that came with the capture"))
		return true;
	const char *roots[] = { p->symfs_folder, s->root == p->symfs_folder ? NULL : s->root };

	for (unsigned i = 0; i < COUNT_OF(roots); i++)
		if (roots[i] &&
		    (try_root(f, s, roots[i], CLUE_PATH) || try_cache(f, &quiet, roots[i], "") ||
		     try_cache(f, &quiet, roots[i], "/.debug") ||
		     try_cache(f, &quiet, roots[i], "/usr/lib/debug")))
			return true;
	VEC_EACH(index, &p->indexes)
		if (try_index(f, s, index, index->path))
			return true;
	if ((p->cache && try_cache(f, s, p->cache, "")) ||
	    try_cache(f, &quiet, "", "/usr/lib/debug"))
		return true;
	/* A symfs implies that this host's files are not the traced ones, unless an ID matches. */
	if ((s->build_id || !(p->symfs_folder || p->symfs_archive || s->root)) &&
	    try_root(f, s, "", CLUE_HOST))
		return true;
	return s->served_as &&
	       offer(s, debuginfod_fetch(f, s->served_as, s->build_id, NULL), CLUE_PATH);
}

struct blob *search_stored_symbols(struct finder *f, const char *dso)
{
	return file_index_named(&f->places->carried, finder_format(f, SIDEBAND_SYMBOLS "%s", dso));
}

const char *search_root_of(struct finder *f, const char *image, const char *dso)
{
	if (!image || *dso != '/' || streq(image, dso) || !path_ends_with(image, dso))
		return NULL;
	return finder_format(f, "%.*s", (int)(strlen(image) - strlen(dso)), image);
}

/* Few runs ask for source text, so an archive's other files are unpacked only now. */
static struct blob *source_in_archive(struct finder *f, const char *path, const char *file)
{
	struct file_index sources;
	struct error err;

	VEC_EACH(index, &f->places->sources)
		if (streq(index->path, path))
			return file_index_ending_in(index, file);
	if (file_index_of_archive(&sources, &f->blobs, path, true, &err) == UNPACK_FAILED)
		blobs_fail(&f->blobs, &err);
	VEC_PUSH(&f->places->sources, sources);
	return file_index_ending_in(&sources, file);
}

struct blob *search_source(struct finder *f, const char *image, const char *dso, const char *file)
{
	const struct finder_places *p = f->places;
	const char *root = p->symfs_folder ? p->symfs_folder : search_root_of(f, image, dso);
	const char *archive = p->symfs_archive;
	struct blob *b = file_index_ending_in(&p->carried, file);

	if (b || strstr(file, "../"))
		return b;
	VEC_EACH(index, &p->indexes)
		if (!archive && !root && image && index->tree && streq(index->path, image))
			archive = index->path;
	if (archive)
		return source_in_archive(f, archive, file);
	return root ? blob_on_host(&f->blobs, finder_format(f, "%s/%s", root, file)) : NULL;
}
