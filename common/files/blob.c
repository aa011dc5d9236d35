#include "files/blob.h"

#include "base/file.h"
#include "base/path.h"
#include "files/file_log.h"
#include "files/unpack.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, PAGE_COUNT = 512, UNREADABLE_MAX = 100 };

/* Small reads go through a cache of these. */
struct blob_page {
	const struct blob *blob;
	uint64_t off;
	size_t len;
	char bytes[PAGE_BYTES];
};

void blobs_free(struct blobs *set)
{
	for (unsigned i = 0; i < BLOBS_OPEN_MAX; i++)
		if (set->open[i].blob)
			close(set->open[i].fd);
	spill_close(&set->spill);
	findings_free(&set->unreadable);
	free(set->pages);
	VEC_FREE(&set->of_path);
	keyset_free(&set->paths);
	keyset_free(&set->contents);
	VEC_FREE(&set->of_contents);
	arena_free(&set->arena);
}

void blobs_fail(struct blobs *set, const struct error *why)
{
	if (!set->failed)
		set->failure = *why;
	set->failed = true;
}

static void fail(struct blobs *set, const struct blob *b, const char *what)
{
	struct error why;

	error_set(&why, "%s %s while it was in use, so the result may be incomplete", b->name,
		  what);
	blobs_fail(set, &why);
}

int blobs_status(struct blobs *set, struct error *err)
{
	struct stat st;

	/* So that the status does not depend on which pages happened to be read in time. */
	for (unsigned i = 0; i < BLOBS_OPEN_MAX; i++)
		if (set->open[i].blob && !fstat(set->open[i].fd, &st) &&
		    (uint64_t)st.st_size < set->open[i].blob->size)
			fail(set, set->open[i].blob, "shrank");
	if (!set->failed)
		return 0;
	*err = set->failure;
	return -1;
}

/* Many paths may lie in one closed folder, so that folder is named in their place. */
static void note_unreadable(struct blobs *set, const char *path)
{
	char *closed = xstrdup(path);

	while (path_folder_len(closed) > 1 && access(closed, F_OK))
		closed[path_folder_len(closed) - 1] = '\0';
	if (set->unreadable.list.len < UNREADABLE_MAX)
		findings_raise(&set->unreadable, &FINDING_UNREADABLE, closed, 1, UNKNOWN,
			       "%s could not be searched or read: %s.", closed, strerror(EACCES));
	set->has_unreadable = true;
	free(closed);
}

void blobs_note_error(struct blobs *set, const char *path)
{
	int cause = errno;
	struct error why;

	stop_if_exhausted(path);
	if (cause == EACCES || cause == EPERM) {
		note_unreadable(set, path);
	} else if (cause != ENOENT && cause != ENOTDIR && cause != ENAMETOOLONG && cause != ELOOP &&
		   cause != EISDIR && cause != EINVAL) {
		error_errno(&why, "cannot read %s", path);
		blobs_fail(set, &why);
	}
	errno = cause;
}

void blobs_report(struct blobs *set, struct findings *findings)
{
	VEC_EACH(f, &set->unreadable.list)
		findings_raise(findings, &(struct finding_kind){ f->code, f->severity, f->advice },
			       f->source, 1, UNKNOWN, "%s", f->text);
	findings_free(&set->unreadable);
}

struct blob *blob_on_host(struct blobs *set, const char *path)
{
	uint32_t known = keyset_find(&set->paths, path, strlen(path));
	struct stat st;

	if (known != KEYSET_NONE)
		return set->of_path.at[known];
	file_log_path(path);
	int fd = file_open_regular(path, NULL), failed = fd < 0 || fstat(fd, &st);

	if (failed)
		blobs_note_error(set, path);
	if (fd >= 0)
		close(fd);
	if (failed)
		return NULL;
	struct blob *b = arena_alloc(&set->arena, sizeof(*b));

	path = keyset_intern(&set->paths, path);
	*b = (struct blob){ .name = path,
			    .image = path,
			    .size = (uint64_t)st.st_size,
			    .spill_offset = UNKNOWN,
			    .inode = st.st_ino,
			    .modified = st.st_mtim };
	VEC_PUSH(&set->of_path, b);
	return b;
}

struct blob *blob_of_store(struct blobs *set, const char *name, const char *image,
			   struct store bytes)
{
	struct blob *b = arena_alloc(&set->arena, sizeof(*b));

	*b = (struct blob){ .name = arena_copy(&set->arena, name, strlen(name)),
			    .image = image,
			    .size = bytes.size,
			    .spill_offset = bytes.base,
			    .spill_fd = bytes.fd };
	return b;
}

struct blob *blob_start(struct blobs *set, const char *name, const char *image, struct error *err)
{
	if (set->spilled == BLOBS_SPILLED_MAX) {
		error_set(err, "more than %d files came with the captures", BLOBS_SPILLED_MAX);
		return NULL;
	}
	if (store_align(&set->spill, err))
		return NULL;
	set->spilled++;
	return set->growing =
		       blob_of_store(set, name, image,
				     store_part(store_of_spill(&set->spill), set->spill.size, 0));
}

int blob_append(struct blobs *set, const void *bytes, size_t len, struct error *err)
{
	if (spill_append(&set->spill, bytes, len, err))
		return -1;
	set->growing->size += len;
	set->growing->facts = NULL;
	set->growing->digest = 0;
	return 0;
}

/* The first finished file of this size and digest. A digest of 0 stands for any. */
static struct blob *first_like(struct blobs *set, struct blob *b, uint64_t digest)
{
	const uint64_t key[] = { b->size, digest };
	uint32_t number = keyset_add(&set->contents, key, sizeof(key), NULL);

	if (number == set->of_contents.len)
		VEC_PUSH(&set->of_contents, b);
	return set->of_contents.at[number];
}

void blob_finish(struct blobs *set)
{
	struct blob *b = set->growing, *twin = first_like(set, b, 0);

	set->growing = NULL;
	/* Most files have a size of their own, and need not be read. */
	if (twin == b)
		return;
	first_like(set, twin, blob_digest(set, twin));
	twin = first_like(set, b, blob_digest(set, b));
	if (twin != b)
		spill_forget(&set->spill, b->spill_offset, b->size);
	b->spill_offset = twin->spill_offset;
}

struct blob *blob_decompress(struct blobs *set, const struct blob *from, uint64_t off, uint64_t len)
{
	struct store packed = { .fd = blob_descriptor(set, from),
				.base = off + (blob_is_on_host(from) ? 0 : from->spill_offset),
				.size = MIN(len, from->size - MIN(off, from->size)) };
	struct input *in = input_from_store(packed, from->name);
	struct error err;

	input_limit_expansion(in, &set->expansion);
	struct blob *b = blob_start(set, from->name, from->image, &err);
	enum unpack_result result = b ? unpack_compressed(in, &set->spill, &err) : UNPACK_FAILED;

	input_close(in);
	if (b)
		b->size = set->spill.size - b->spill_offset;
	/* Data that is bad from its start is taken for a file of another kind. */
	if (result == UNPACK_FAILED || (result == UNPACK_DAMAGED && b->size)) {
		error_prefix(&err, "%s", from->name);
		blobs_fail(set, &err);
	}
	return result ? NULL : b;
}

static int reopen(struct blobs *set, const struct blob *b)
{
	for (unsigned i = 0; i < BLOBS_OPEN_MAX; i++)
		if (set->open[i].blob == b)
			return set->open[i].fd;
	unsigned slot = set->next_to_close++ % BLOBS_OPEN_MAX;

	if (set->open[slot].blob)
		close(set->open[slot].fd);
	set->open[slot].fd = file_open_regular(b->image, NULL);
	set->open[slot].blob = set->open[slot].fd < 0 ? NULL : b;
	return set->open[slot].fd;
}

int blob_descriptor(struct blobs *set, const struct blob *b)
{
	struct stat st;

	if (!blob_is_on_host(b))
		return b->spill_fd;
	int fd = reopen(set, b);

	if (fd < 0 || fstat(fd, &st))
		fail(set, b, errno == ENOENT ? "was removed" : "could not be opened again");
	else if ((uint64_t)st.st_size < b->size)
		fail(set, b, "shrank");
	else if (st.st_ino != b->inode || st.st_mtim.tv_sec != b->modified.tv_sec ||
		 st.st_mtim.tv_nsec != b->modified.tv_nsec)
		fail(set, b, "changed");
	else
		return fd;
	return -1;
}

/* The bytes must lie inside the blob. */
static bool read_exactly(struct blobs *set, const struct blob *b, uint64_t off, void *to,
			 size_t len)
{
	int fd = blob_descriptor(set, b);

	if (fd < 0)
		return false;
	ssize_t got = file_read_at(fd, to, len, blob_is_on_host(b) ? off : b->spill_offset + off);

	if (got < 0)
		blobs_note_error(set, b->name);
	if (got != (ssize_t)len)
		fail(set, b, got < 0 ? "could not be read" : "shrank");
	return got == (ssize_t)len;
}

static const struct blob_page *page_at(struct blobs *set, const struct blob *b, uint64_t off)
{
	if (!set->pages)
		set->pages = xcalloc(PAGE_COUNT, sizeof(*set->pages));
	struct blob_page *page =
		&set->pages[(hash_u64((uintptr_t)b) + off / PAGE_BYTES) % PAGE_COUNT];
	size_t len = (size_t)MIN(b->size - off, PAGE_BYTES);

	if (page->blob != b || page->off != off || page->len != len) {
		page->blob = read_exactly(set, b, off, page->bytes, len) ? b : NULL;
		page->off = off;
		page->len = len;
	}
	return page->blob ? page : NULL;
}

size_t blob_read(struct blobs *set, const struct blob *b, uint64_t off, void *to, size_t len)
{
	size_t done = 0;

	if (off >= b->size)
		return 0;
	len = (size_t)MIN(len, b->size - off);
	if (len >= PAGE_BYTES)
		return read_exactly(set, b, off, to, len) ? len : 0;
	while (done < len) {
		size_t into = (off + done) % PAGE_BYTES;
		const struct blob_page *page = page_at(set, b, off + done - into);

		if (!page)
			break;
		size_t n = MIN(len - done, page->len - into);

		memcpy((char *)to + done, page->bytes + into, n);
		done += n;
	}
	return done;
}

char *blob_text(struct blobs *set, const struct blob *b, uint64_t limit)
{
	if (b->size > limit)
		return NULL;
	char *text = xmalloc((size_t)b->size + 1);

	text[blob_read(set, b, 0, text, (size_t)b->size)] = '\0';
	return text;
}

uint64_t blob_digest(struct blobs *set, struct blob *b)
{
	char block[4 * PAGE_BYTES];
	uint64_t digest = b->size;

	if (b->digest)
		return b->digest;
	for (uint64_t off = 0, got; (got = blob_read(set, b, off, block, sizeof(block)));
	     off += got)
		digest = hash_mix(digest) ^ hash_bytes(block, got);
	return b->digest = digest | 1;
}
