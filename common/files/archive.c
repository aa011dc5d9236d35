#include "files/archive.h"

#include "files/libarchive.h"

#include <locale.h>
#include <unistd.h>

enum { BLOCK_BYTES = 256 << 10, MEMBERS_MAX = 100000, PATH_BYTES_MAX = 16 << 20 };

struct unpacker {
	const struct libarchive *lib;
	struct archive *archive;
	struct tree *tree;
	const char *folder;
	struct input *in;
	char *packed, *plain;
	size_t members, path_bytes;
	uint64_t unpacked, counted;
	struct error *err;
	bool read_failed;
};

static la_ssize_t feed(struct archive *archive, void *arg, const void **bytes)
{
	struct unpacker *u = arg;
	ssize_t n = input_read(u->in, u->packed, BLOCK_BYTES, u->err);

	(void)archive;
	*bytes = u->packed;
	u->read_failed = n < 0;
	return n;
}

static enum archive_result damaged(struct unpacker *u, const char *member)
{
	const char *why =
		input_damage(u->in) ? input_damage(u->in) : u->lib->error_string(u->archive);

	if (u->read_failed)
		return ARCHIVE_FAILED;
	error_set(u->err, "The archive cannot be read%s%.300s: %s",
		  member ? " inside " : " to its end", member ? member : "",
		  why ? why : "it is cut short or damaged");
	return ARCHIVE_DAMAGED;
}

/* The input has counted the bytes that it gave. This counts what libarchive made beyond them. */
static int count_unpacked(struct unpacker *u, uint64_t bytes)
{
	uint64_t before = u->counted;

	u->unpacked += bytes;
	u->counted = MAX(before, u->unpacked - MIN(u->unpacked, input_offset(u->in)));
	return expansion_add(input_expansion(u->in), u->counted - before, u->err);
}

/* Without a path the bytes are only counted: stepping over them would unpack them too. */
static enum archive_result add_file(struct unpacker *u, const char *path)
{
	struct store *spool = &u->tree->spool;
	uint64_t at = spool->size;
	la_ssize_t n;

	/* Small steps, since libarchive forgets what it copied in a call that fails. */
	while ((n = u->lib->read_data(u->archive, u->plain, BLOCK_BYTES / 16)) > 0)
		if (count_unpacked(u, (uint64_t)n) ||
		    (path && store_append(spool, u->plain, (size_t)n, u->err)))
			return ARCHIVE_FAILED;
	if (path)
		tree_add(u->tree, path, (struct tree_member){ at, spool->size - at, NULL, false });
	return n < 0 ? damaged(u, path) : ARCHIVE_WHOLE;
}

static void add_link(struct unpacker *u, const char *path, const char *target, bool symbolic)
{
	const char *slash = strrchr(path, '/');
	char *from = symbolic && *target != '/'
			     ? xmemdup(path, slash ? (size_t)(slash + 1 - path) : 0)
			     : xstrdup(u->folder);
	char *joined = tree_join(from, target);

	if (joined)
		tree_add(u->tree, path,
			 (struct tree_member){ .link = joined, .is_alias = symbolic });
	u->path_bytes += strlen(target);
	free(joined);
	free(from);
}

static enum archive_result add_member(struct unpacker *u, struct archive_entry *entry)
{
	const char *name = u->lib->entry_pathname(entry), *target;
	char *path = name ? tree_join(u->folder, name) : NULL;
	enum archive_result result = ARCHIVE_WHOLE;

	u->path_bytes += name ? strlen(name) : 0;
	if (++u->members > MEMBERS_MAX || u->path_bytes > PATH_BYTES_MAX)
		result = error_set(u->err,
				   "the archive has more than %d members or %d MiB of names, "
				   "which is the limit",
				   MEMBERS_MAX, PATH_BYTES_MAX >> 20);
	else if (!path || !*path)
		result = add_file(u, NULL); /* it names a place outside */
	else if ((target = u->lib->entry_hardlink(entry)))
		add_link(u, path, target, false);
	else if ((target = u->lib->entry_symlink(entry)))
		add_link(u, path, target, true);
	else if (u->lib->entry_filetype(entry) == AE_IFREG)
		result = add_file(u, path);
	free(path);
	return result;
}

/* libarchive takes a tar that stops between two members for a whole one. */
static bool lacks_end_mark(const struct unpacker *u)
{
	return (u->lib->format(u->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
	       u->lib->filter_bytes(u->archive, 0) == u->lib->read_header_position(u->archive);
}

static enum archive_result unpack(struct unpacker *u)
{
	enum archive_result result = ARCHIVE_WHOLE;
	struct archive_entry *entry;
	uint64_t size;
	int fd = input_seekable(u->in, &size), status;

	u->lib->read_support_format_tar(u->archive);
	u->lib->read_support_format_zip(u->archive);
	u->lib->read_support_filter_gzip(u->archive);
	u->lib->read_support_filter_xz(u->archive);
	u->lib->read_support_filter_bzip2(u->archive);
	/* A zip is best read from its directory, which is at the end. */
	if (fd >= 0 && lseek(fd, 0, SEEK_SET) == 0)
		status = u->lib->read_open_fd(u->archive, fd, BLOCK_BYTES);
	else
		status = u->lib->read_open(u->archive, u, NULL, feed, NULL);
	if (status != ARCHIVE_OK)
		return damaged(u, NULL);
	while (!result && (status = u->lib->read_next_header(u->archive, &entry)) != ARCHIVE_EOF)
		result = status == ARCHIVE_OK || status == ARCHIVE_WARN ? add_member(u, entry)
									: damaged(u, NULL);
	return !result && (input_damage(u->in) || lacks_end_mark(u)) ? damaged(u, NULL) : result;
}

enum archive_result archive_unpack(struct tree *t, const char *folder, struct input *in,
				   struct error *err)
{
	struct unpacker u = { .tree = t, .folder = folder, .in = in, .err = err };

	u.lib = libarchive_load(err);
	if (!u.lib)
		return ARCHIVE_FAILED;
	/* libarchive gives names in the locale's encoding, and none at all if that is ASCII. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);

	u.archive = u.lib->read_new();
	if (!u.archive)
		out_of_memory();
	u.packed = xmalloc(BLOCK_BYTES);
	u.plain = xmalloc(BLOCK_BYTES);
	enum archive_result result = unpack(&u);

	u.lib->read_free(u.archive);
	free(u.packed);
	free(u.plain);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return result;
}
