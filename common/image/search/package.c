/* libarchive does not tell where a member lies, so this reads the zip's own directory. */
#include "image/search/package.h"

#include "base/cursor.h"

#include <elf.h>

/* See PKWARE's APPNOTE.TXT, sections 4.3.7, 4.3.12 and 4.3.16. Android takes no Zip64. */
enum {
	END_BYTES = 22,
	COMMENT_MAX = 0xffff,
	LOCAL_BYTES = 30,
	DIRECTORY_MAX = 1 << 26,
	ENTRY_MAGIC = 0x02014b50,
	METHOD_STORED = 0,
};

/* Reads the central directory into `to`. */
static struct cursor read_directory(struct blobs *blobs, const struct blob *package, char **to)
{
	size_t len = (size_t)MIN(package->size, END_BYTES + COMMENT_MAX);
	char *tail = xmalloc(len + 1);
	uint64_t size = 0, off = 0;

	len = blob_read(blobs, package, package->size - len, tail, len);
	for (; len >= END_BYTES && !size; len--) {
		struct cursor c = cursor_over(tail + len - END_BYTES, END_BYTES);

		if (memcmp(cursor_take(&c, 12), "PK\5\6", 4) != 0)
			continue;
		size = cursor_u32(&c);
		off = cursor_u32(&c);
	}
	free(tail);
	size = MIN(size, MIN(package->size, DIRECTORY_MAX));
	*to = xmalloc(size + 1);
	return cursor_over(*to, blob_read(blobs, package, off, *to, size));
}

/* Where a member's bytes start, if it is an ELF file; else UNKNOWN. */
static uint64_t start_of_library(struct blobs *blobs, const struct blob *package, uint64_t header)
{
	char bytes[LOCAL_BYTES];
	struct cursor c =
		cursor_over(bytes, blob_read(blobs, package, header, bytes, sizeof(bytes)));

	cursor_take(&c, LOCAL_BYTES - 4);
	uint64_t start = header + LOCAL_BYTES + cursor_u16(&c);

	start += cursor_u16(&c);
	return blob_read(blobs, package, start, bytes, SELFMAG) == SELFMAG &&
			       memcmp(bytes, ELFMAG, SELFMAG) == 0
		       ? start
		       : UNKNOWN;
}

void package_list(struct blobs *blobs, const struct blob *package, package_library_list *to)
{
	char *directory;
	uint64_t total = 0; /* it passes the package's size only if members overlap */

	for (struct cursor c = read_directory(blobs, package, &directory);
	     cursor_u32(&c) == ENTRY_MAGIC;) {
		cursor_take(&c, 6);
		unsigned method = cursor_u16(&c);

		cursor_take(&c, 12);
		uint64_t size = cursor_u32(&c), name_len = cursor_u16(&c), rest = cursor_u16(&c);

		rest += cursor_u16(&c);
		cursor_take(&c, 8);
		uint64_t header = cursor_u32(&c);
		const uint8_t *name = cursor_take(&c, name_len);

		cursor_take(&c, rest);
		uint64_t start = !c.overrun && method == METHOD_STORED
					 ? start_of_library(blobs, package, header)
					 : UNKNOWN;

		if (start != UNKNOWN && size <= package->size - start &&
		    (total += size) <= package->size)
			VEC_PUSH(to,
				 (struct package_library){
					 arena_copy(&blobs->arena, name, name_len), start, size });
	}
	free(directory);
}

static struct blob *copy_out(struct blobs *blobs, const struct blob *package,
			     const struct package_library *library)
{
	char *name = xasprintf("%s!/%s", package->name, library->entry), block[16384];
	struct error err;
	struct blob *b = blob_start(blobs, name, package->image, &err);

	free(name);
	for (size_t got;
	     b && (got = blob_read(blobs, package, library->off + b->size, block,
				   (size_t)MIN(sizeof(block), library->size - b->size)));)
		if (blob_append(blobs, block, got, &err))
			b = NULL;
	if (!b)
		blobs_fail(blobs, &err);
	return b;
}

struct blob *package_extract(struct blobs *blobs, const struct blob *package, const char *entry)
{
	package_library_list libraries = { 0 };
	struct blob *b = NULL;

	package_list(blobs, package, &libraries);
	VEC_EACH(library, &libraries)
		if (!b && streq(library->entry, entry))
			b = copy_out(blobs, package, library);
	VEC_FREE(&libraries);
	return b;
}
