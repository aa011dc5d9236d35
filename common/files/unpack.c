#include "files/unpack.h"

#include "base/file.h"
#include "files/file_log.h"
#include "files/libarchive.h"

#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };

size_t unpack_peek(const char *path, void *head, size_t len)
{
	int fd = file_open_regular(path, NULL);

	if (fd < 0)
		return 0;
	ssize_t got = file_read_at(fd, head, len, 0);

	close(fd);
	return got < 0 ? 0 : (size_t)got;
}

static struct archive *reader_new(const struct libarchive *la)
{
	struct archive *a = la->read_new();

	if (!a)
		out_of_memory();
	la->read_support_filter_gzip(a);
	la->read_support_filter_bzip2(a);
	la->read_support_filter_xz(a);
	la->read_support_filter_zstd(a);
	return a;
}

static const char *reader_error(const struct libarchive *la, struct archive *a)
{
	const char *text = la->error_string(a);

	return text ? text : "it is damaged or cut short";
}

static bool open_archive(const struct libarchive *la, struct archive *a, int fd)
{
	la->read_support_format_tar(a);
	la->read_support_format_zip(a);
	return la->read_open_fd(a, fd, BLOCK_BYTES) == ARCHIVE_OK;
}

bool unpack_is_archive(const char *path)
{
	struct error err;
	const struct libarchive *la = libarchive_load(&err);

	/* Then unpack_archive gives the reason. */
	if (!la)
		return true;
	int fd = file_open_regular(path, NULL);
	struct archive_entry *entry;

	if (fd < 0)
		return false;
	struct archive *a = reader_new(la);
	int status = open_archive(la, a, fd) ? la->read_next_header(a, &entry) : ARCHIVE_FATAL;

	la->read_free(a);
	close(fd);
	return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

/* `block` holds the first `got` bytes of the member already. */
static int spool_rest(struct blobs *blobs, const struct libarchive *la, struct archive *a,
		      char *block, ssize_t got, struct error *err)
{
	for (; got > 0; got = la->read_data(a, block, BLOCK_BYTES)) {
		if (expansion_add(&blobs->expansion, (uint64_t)got, err))
			return error_prefix(err, "%s", blobs->growing->name);
		if (blob_append(blobs, block, (size_t)got, err))
			return -1;
	}
	return got < 0 ? error_set(err, "%s: %s", blobs->growing->name, reader_error(la, a)) : 0;
}

int unpack_archive(struct blobs *blobs, const char *path,
		   bool (*wanted)(const char *name, const void *head, size_t len),
		   void (*add)(void *arg, struct blobs *blobs, const char *name, struct blob *b),
		   void *arg, struct error *err)
{
	const struct libarchive *la = libarchive_load(err);

	if (!la)
		return error_prefix(err, "%s", path);
	file_log_path(path);
	uint64_t size;
	int fd = file_open_regular(path, &size), result = 0;

	if (fd < 0)
		return error_errno(err, "%s", path);
	blobs->expansion.packed += size;
	struct archive *a = reader_new(la);
	struct archive_entry *entry;
	char *block = xmalloc(BLOCK_BYTES);

	if (!open_archive(la, a, fd))
		result = error_set(err, "%s is neither a folder nor an archive: %s", path,
				   reader_error(la, a));
	for (int status; !result && (status = la->read_next_header(a, &entry)) != ARCHIVE_EOF;) {
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
			result = error_set(err, "%s: %s", path, reader_error(la, a));
			break;
		}
		const char *name = la->entry_pathname(entry);

		if (!name || la->entry_filetype(entry) != AE_IFREG)
			continue;
		ssize_t got = la->read_data(a, block, BLOCK_BYTES);

		if (got >= 0 && !wanted(name, block, (size_t)got))
			continue;
		char *label = xasprintf("%s(%s)", path, name);
		struct blob *b = blob_spool(blobs, label, path, err);

		free(label);
		result = b ? spool_rest(blobs, la, a, block, got, err) : -1;
		if (!result)
			add(arg, blobs, name, b);
	}
	free(block);
	la->read_free(a);
	close(fd);
	return result;
}

struct packed {
	struct blobs *blobs;
	const struct blob *blob;
	uint64_t off, left;
	char in[BLOCK_BYTES], out[BLOCK_BYTES];
};

static la_ssize_t read_packed(struct archive *a, void *arg, const void **bytes)
{
	struct packed *p = arg;
	size_t got = blob_read(p->blobs, p->blob, p->off, p->in, (size_t)MIN(p->left, BLOCK_BYTES));

	(void)a;
	p->blobs->expansion.packed += got;
	p->off += got;
	p->left -= got;
	*bytes = p->in;
	return (la_ssize_t)got;
}

struct blob *unpack_bytes(struct blobs *blobs, const struct blob *from, uint64_t off, uint64_t len)
{
	struct error err;
	const struct libarchive *la = libarchive_load(&err);

	if (!la) {
		blobs_fail(blobs, &err);
		return NULL;
	}
	struct packed *p = xcalloc(1, sizeof(*p));
	struct archive *a = reader_new(la);
	struct archive_entry *entry;
	struct blob *b = NULL;

	p->blobs = blobs;
	p->blob = from;
	p->off = off;
	p->left = len;
	la->read_support_format_raw(a);
	if (la->read_open(a, p, NULL, read_packed, NULL) == ARCHIVE_OK &&
	    la->read_next_header(a, &entry) == ARCHIVE_OK && la->filter_count(a) > 1) {
		b = blob_spool(blobs, from->name, from->image, &err);
		if (!b ||
		    spool_rest(blobs, la, a, p->out, la->read_data(a, p->out, BLOCK_BYTES), &err)) {
			blobs_fail(blobs, &err);
			b = NULL;
		}
	}
	la->read_free(a);
	free(p);
	return b;
}

struct blob *blob_decompress(struct blobs *set, const struct blob *from, uint64_t off, uint64_t len)
{
	return unpack_bytes(set, from, off, len);
}
