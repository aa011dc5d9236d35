/* Finds source files, and keeps the text of a few. */
#include "image/symbols/internal.h"

#define SOURCE_BYTES_MAX (UINT64_C(64) << 20)

/* The tree may have been built elsewhere: drops leading folders until the rest is found. */
static struct blob *by_longest_ending(struct finder *f, const char *folder, const char *file)
{
	struct blob *b = NULL;

	for (const char *rest = file; rest && !b; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		char *path = xasprintf("%s/%s", folder, rest);

		if (!starts_with(rest, "../") && !strstr(rest, "/../"))
			b = blob_on_host(&f->blobs, path);
		free(path);
	}
	return b;
}

static struct blob *find_source(struct program *p, const char *folder, const char *file)
{
	struct finder *f = &p->set->finder;
	struct blob *b = folder ? by_longest_ending(f, folder, file) : NULL;

	if (!b)
		b = search_source(f, p->image.hint, p->image.dso, file);
	/* A binary from an archive is not trusted to choose which of this host's files is shown. */
	if (!b && p->dwarf_file && blob_is_on_host(p->dwarf_file))
		b = blob_on_host(&f->blobs, file);
	return b;
}

static void load(struct blobs *blobs, const struct blob *b, struct source_file *source)
{
	free(source->text);
	source->lines.len = 0;
	source->text = blob_text(blobs, b, SOURCE_BYTES_MAX);
	char *at = source->text;

	/* Skip a UTF-8 byte order mark. */
	if (at && starts_with(at, "\xef\xbb\xbf"))
		at += 3;
	while (at && *at) {
		char *end = at + strcspn(at, "\r\n");

		VEC_PUSH(&source->lines, at);
		at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
	}
}

const char *program_source_text(struct program *p, const char *folder, const char *file,
				uint32_t line)
{
	struct programs *set = p->set;
	const void *key[] = { p, finder_keep(&set->finder, file) };
	uint32_t number = keyset_add(&set->source_names, (const void *)key, sizeof(key), NULL);
	struct source_file *source = &set->sources[number % SOURCES_OPEN_MAX];

	if (number == set->source_blobs.len)
		VEC_PUSH(&set->source_blobs, find_source(p, folder, file));
	if (!set->source_blobs.at[number])
		return NULL;
	if (source->number != number + 1)
		load(&set->finder.blobs, set->source_blobs.at[number], source);
	source->number = number + 1;
	return line && line <= source->lines.len ? source->lines.at[line - 1] : NULL;
}
