/* Finds source files, checks them, and keeps the text of a few. */
#include "image/search/debuginfod.h"
#include "image/symbols/internal.h"

#define SOURCE_BYTES_MAX (UINT64_C(64) << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* libiberty has it, but does not install its header. */
void *md5_buffer(const char *bytes, size_t len, void *sum);

/* What tells one source file from another. It has no padding, as it is hashed as bytes. */
struct source_key {
	struct program *program;
	const char *file;
	uint8_t checksum[MD5_BYTES]; /* zeros if there is none */
};

struct source_search {
	struct blobs *blobs;
	const uint8_t *checksum;    /* or NULL */
	const struct blob *refused; /* the first that failed it */
};

/* GNU as stores the sum as a number, so it may be reversed. */
static bool has_sum(const char *bytes, size_t len, const uint8_t *wanted)
{
	_Alignas(uint32_t) uint8_t sum[MD5_BYTES];
	bool is_reversed = true;

	md5_buffer(bytes, len, sum);
	for (size_t i = 0; i < MD5_BYTES; i++)
		is_reversed &= sum[i] == wanted[MD5_BYTES - 1 - i];
	return is_reversed || memcmp(sum, wanted, MD5_BYTES) == 0;
}

/* Either copy may have been saved with a byte order mark, or with the other kind of line end. */
static bool is_same_source(const char *text, size_t len, const uint8_t *checksum)
{
	static const char *const line_ends[] = { NULL, "\n", "\r\n" }; /* first as it is */
	size_t mark = strlen(BYTE_ORDER_MARK);
	struct buf copy = { 0 };
	bool same = false;

	for (size_t k = 0; k < COUNT_OF(line_ends) && !same; k++) {
		copy.len = 0;
		buf_puts(&copy, BYTE_ORDER_MARK);
		for (size_t i = starts_with(text, BYTE_ORDER_MARK) ? mark : 0; i < len; i++)
			if (line_ends[k] && text[i] == '\n')
				buf_puts(&copy, line_ends[k]);
			else if (!line_ends[k] || text[i] != '\r' || text[i + 1] != '\n')
				buf_putc(&copy, text[i]);
		same = has_sum(copy.at + mark, copy.len - mark, checksum) ||
		       has_sum(copy.at, copy.len, checksum);
	}
	buf_free(&copy);
	return same;
}

/* The file, or NULL if it is not the one that was compiled. */
static struct blob *checked(struct source_search *s, struct blob *b)
{
	char *text = b && s->checksum ? blob_text(s->blobs, b, SOURCE_BYTES_MAX) : NULL;
	bool differs =
		text && (s->blobs->failed || !is_same_source(text, (size_t)b->size, s->checksum));

	free(text);
	if (differs && !s->refused)
		s->refused = b;
	return differs ? NULL : b;
}

/* The tree may have been built elsewhere: drops leading folders until the rest is found. */
static struct blob *by_longest_ending(struct source_search *s, const char *folder, const char *file)
{
	struct blob *b = NULL;

	for (const char *rest = file; rest && !b; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		char *path = xasprintf("%s/%s", folder, rest);

		if (!starts_with(rest, "../") && !strstr(rest, "/../"))
			b = checked(s, blob_on_host(s->blobs, path));
		free(path);
	}
	return b;
}

static struct blob *find_source(struct program *p, const char *folder, const char *file,
				const uint8_t *checksum)
{
	struct finder *f = &p->set->finder;
	struct source_search s = { &f->blobs, checksum, NULL };
	struct blob *b = folder ? by_longest_ending(&s, folder, file) : NULL;

	if (!b)
		b = checked(&s, search_source(f, p->image.hint, p->image.dso, file));
	/* A binary from an archive is not trusted to choose which of this host's files is shown. */
	if (!b && p->dwarf_file && blob_is_on_host(p->dwarf_file))
		b = checked(&s, blob_on_host(&f->blobs, file));
	if (!b)
		b = checked(&s, debuginfod_fetch(f, "source", p->info.build_id, file));
	if (!b && s.refused && !f->blobs.failed)
		VEC_PUSH(&p->set->refused_sources,
			 (struct refused_source){ s.refused->name, p->image.dso });
	return b;
}

static void load(struct blobs *blobs, const struct blob *b, struct source_file *source)
{
	free(source->text);
	source->lines.len = 0;
	source->text = blob_text(blobs, b, SOURCE_BYTES_MAX);
	char *at = source->text;

	if (at && starts_with(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	while (at && *at) {
		char *end = at + strcspn(at, "\r\n");

		VEC_PUSH(&source->lines, at);
		at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
	}
}

const char *program_source_line(struct program *p, const char *folder, uint64_t off, uint32_t line)
{
	struct programs *set = p->set;
	struct program_frame at = program_line(p, off);
	const uint8_t *checksum = program_source_checksum(p, off);
	struct source_key key = { p, at.file, { 0 } };

	if (!at.file || !line)
		return NULL;
	if (checksum)
		memcpy(key.checksum, checksum, MD5_BYTES);
	uint32_t number = keyset_add(&set->source_names, &key, sizeof(key), NULL);
	struct source_file *source = &set->sources[number % SOURCES_OPEN_MAX];

	if (number == set->source_blobs.len)
		VEC_PUSH(&set->source_blobs, find_source(p, folder, at.file, checksum));
	if (!set->source_blobs.at[number])
		return NULL;
	if (source->number != number + 1)
		load(&set->finder.blobs, set->source_blobs.at[number], source);
	source->number = number + 1;
	return line <= source->lines.len ? source->lines.at[line - 1] : NULL;
}

const char *program_source_text(struct program *p, const char *folder, uint64_t off)
{
	return program_source_line(p, folder, off, program_line(p, off).line);
}
