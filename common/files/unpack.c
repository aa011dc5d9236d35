#include "files/unpack.h"

#include "base/file.h"
#include "files/decompress.h"
#include "files/file_log.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>

/* libarchive forgets what it copied in a call that fails, so it is asked for little at a time. */
enum { STEP_BYTES = 16 << 10 };

struct unpacker {
	struct archive *archive;
	struct input *in;
	struct error *err;
	bool read_failed;
	size_t members, name_bytes;
	uint64_t unpacked, counted;
	char block[STEP_BYTES];
};

/* The oldest form has no magic, only the sum of the header's bytes, in octal. */
static bool is_tar(const uint8_t *bytes, size_t len)
{
	enum { SUM_AT = 148, SUM_BYTES = 8, MAGIC_AT = 257, HEADER_BYTES = 512 };
	char stated[SUM_BYTES + 1] = { 0 };
	unsigned long sum = 0;

	if (len >= MAGIC_AT + 5 && !memcmp(bytes + MAGIC_AT, "ustar", 5))
		return true;
	if (len < HEADER_BYTES)
		return false;
	memcpy(stated, bytes + SUM_AT, SUM_BYTES);
	for (size_t i = 0; i < HEADER_BYTES; i++)
		sum += i >= SUM_AT && i < SUM_AT + SUM_BYTES ? ' ' : bytes[i];
	return strtoul(stated, NULL, 8) == sum;
}

bool unpack_probe(const uint8_t *bytes, size_t len)
{
	return input_has_magic(bytes, len, "PK\3\4") || is_tar(bytes, len);
}

static la_ssize_t feed(struct archive *archive, void *arg, const void **bytes)
{
	struct unpacker *u = arg;
	const uint8_t *ready = NULL;
	ssize_t n = input_peek(u->in, 1, &ready, u->err);

	(void)archive;
	*bytes = ready;
	u->read_failed |= n < 0;
	input_skip(u->in, (size_t)MAX(n, 0));
	return n;
}

static la_int64_t seek(struct archive *archive, void *arg, la_int64_t offset, int whence)
{
	struct unpacker *u = arg;
	struct store file;

	(void)archive;
	input_seekable(u->in, &file);
	uint64_t from = whence == SEEK_END   ? file.size
			: whence == SEEK_CUR ? input_offset(u->in)
					     : 0;

	return input_seek(u->in, from + (uint64_t)offset) ? ARCHIVE_FATAL
							  : (la_int64_t)input_offset(u->in);
}

static enum unpack_result damaged(struct unpacker *u, const char *member)
{
	const char *why =
		input_damage(u->in) ? input_damage(u->in) : archive_error_string(u->archive);

	if (u->read_failed)
		return UNPACK_FAILED;
	if (archive_errno(u->archive) == ENOMEM)
		out_of_memory();
	error_set(u->err, "The archive cannot be read%s%.300s: %s",
		  member ? " inside " : " to its end", member ? member : "",
		  why ? why : "it is cut short or damaged");
	return UNPACK_DAMAGED;
}

/* The caller frees the archive in any case. */
static enum unpack_result start(struct unpacker *u)
{
	struct store file;

	if (!(u->archive = archive_read_new()))
		out_of_memory();
	archive_read_support_format_tar(u->archive);
	archive_read_support_format_zip(u->archive);
	if (decompress_input(u->in, u->err))
		return UNPACK_FAILED;
	/* A zip is best read from its directory, which is at the end. */
	if (input_seekable(u->in, &file))
		archive_read_set_seek_callback(u->archive, seek);
	if (archive_read_open(u->archive, u, NULL, feed, NULL) == ARCHIVE_OK)
		return UNPACK_WHOLE;
	/* Opening only chooses a format. The code for finding none differs between versions. */
	return archive_errno(u->archive) != ENOMEM && !u->read_failed && !input_damage(u->in)
		       ? UNPACK_UNKNOWN
		       : damaged(u, NULL);
}

/* The input has counted the bytes that it gave. This counts what libarchive made beyond them. */
static int count_unpacked(struct unpacker *u, uint64_t bytes)
{
	uint64_t before = u->counted;

	u->unpacked += bytes;
	u->counted = MAX(before, u->unpacked - MIN(u->unpacked, input_offset(u->in)));
	return expansion_add(input_expansion(u->in), u->counted - before, u->err);
}

static la_ssize_t read_block(struct unpacker *u)
{
	return archive_read_data(u->archive, u->block, sizeof(u->block));
}

/* Copies a member, given its first block of `n` bytes. With no spill the bytes are only counted. */
static enum unpack_result copy_member(struct unpacker *u, la_ssize_t n, const char *path,
				      struct spill *to)
{
	for (; n > 0; n = read_block(u))
		if (count_unpacked(u, (uint64_t)n) ||
		    (to && spill_append(to, u->block, (size_t)n, u->err)))
			return UNPACK_FAILED;
	return n < 0 ? damaged(u, path) : UNPACK_WHOLE;
}

static enum unpack_result add_file(struct unpacker *u, struct tree *t, const char *path,
				   unpack_filter *wanted)
{
	la_ssize_t n = read_block(u);

	if (wanted && n >= 0 && !wanted(path, u->block, (size_t)n)) {
		u->members--;
		u->name_bytes -= MIN(u->name_bytes, strlen(path));
		return UNPACK_WHOLE;
	}
	if (store_align(&t->spill, u->err))
		return UNPACK_FAILED;
	struct store bytes = { t->spill.fd, false, t->spill.size, 0, input_expansion(u->in) };
	enum unpack_result result = copy_member(u, n, path, &t->spill);

	bytes.size = t->spill.size - bytes.base;
	tree_add(t, path, (struct tree_member){ .bytes = bytes });
	return result;
}

static void add_hard_link(struct tree *t, const char *folder, const char *path, const char *target)
{
	char *joined = tree_join(folder, target);
	uint32_t n = joined ? keyset_find(&t->paths, joined, strlen(joined)) : KEYSET_NONE;

	if (n != KEYSET_NONE)
		tree_add(t, path,
			 (struct tree_member){ t->members.at[n].bytes, t->members.at[n].link,
					       true });
	free(joined);
}

static void add_symlink(struct tree *t, const char *folder, const char *path, const char *target)
{
	char *link = *target == '/' ? xasprintf("/%s%s", folder, target + 1) : xstrdup(target);

	if (strlen(link) < PATH_MAX)
		tree_add(t, path, (struct tree_member){ .link = link });
	free(link);
}

static enum unpack_result add_member(struct unpacker *u, struct tree *t,
				     const struct unpack_options *o, struct archive_entry *entry)
{
	const char *name = archive_entry_pathname(entry), *hard = archive_entry_hardlink(entry),
		   *target = hard ? hard : archive_entry_symlink(entry);
	char *path = name ? tree_join(o->folder, name) : NULL;
	enum unpack_result result = UNPACK_WHOLE;

	u->name_bytes += (name ? strlen(name) : 0) + (target ? strlen(target) : 0);
	if (++u->members > o->members_max || u->name_bytes > o->names_max)
		result = error_set(u->err,
				   "the archive has more than %zu members or %zu MiB of names, "
				   "which is the limit",
				   o->members_max, o->names_max >> 20);
	else if (!path || !*path) /* It lies outside. To step over it would unpack it uncounted. */
		result = copy_member(u, read_block(u), NULL, NULL);
	else if (target)
		(hard ? add_hard_link : add_symlink)(t, o->folder, path, target);
	else if (archive_entry_filetype(entry) == AE_IFREG)
		result = add_file(u, t, path, o->wanted);
	free(path);
	return result;
}

/* libarchive takes a tar that stops between two members for a whole one. */
static bool lacks_end_mark(struct archive *archive)
{
	return (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
	       archive_filter_bytes(archive, 0) == archive_read_header_position(archive);
}

enum unpack_result unpack_archive(struct tree *t, struct input *in,
				  const struct unpack_options *options, struct error *err)
{
	/* libarchive gives names in the locale's encoding, and none at all if that is ASCII. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

	if (!utf8)
		stop_if_exhausted("the locale C.UTF-8");
	locale_t before = uselocale(utf8);
	struct unpacker u = { .in = in, .err = err };
	enum unpack_result result = start(&u);
	struct archive_entry *entry;

	for (int status;
	     !result && (status = archive_read_next_header(u.archive, &entry)) != ARCHIVE_EOF;)
		result = status == ARCHIVE_OK || status == ARCHIVE_WARN
				 ? add_member(&u, t, options, entry)
				 : damaged(&u, NULL);
	/* libarchive takes anything that starts with zeros for an empty tar. */
	if (!result && !archive_file_count(u.archive) && !input_damage(in))
		result = UNPACK_UNKNOWN;
	if (!result && (input_damage(in) || lacks_end_mark(u.archive)))
		result = damaged(&u, NULL);
	archive_read_free(u.archive);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return result;
}

enum unpack_result unpack_compressed(struct input *in, struct spill *to, struct error *err)
{
	if (decompress_input(in, err))
		return UNPACK_FAILED;
	if (!input_is_compressed(in))
		return UNPACK_UNKNOWN;
	if (input_spill(in, UINT64_MAX, to, err))
		return UNPACK_FAILED;
	if (!input_damage(in))
		return UNPACK_WHOLE;
	error_set(err, "%s", input_damage(in));
	return UNPACK_DAMAGED;
}

struct unpacked {
	char *path;
	unpack_filter *wanted;
	enum unpack_result result;
	struct error why;
	struct tree tree;
};

static struct unpacked *unpack_host_file(const char *path, unpack_filter *wanted)
{
	static struct expansion expansion;
	const struct unpack_options options = { "", wanted, 1 << 20, 256 << 20 };
	struct unpacked *u = xmalloc(sizeof(*u));

	*u = (struct unpacked){ xstrdup(path), wanted, .result = UNPACK_UNKNOWN };
	file_log_path(path);
	int fd = file_open_regular(path, NULL);

	if (fd < 0) {
		if (errno != EISDIR && errno != EINVAL && errno != ENOENT)
			u->result = error_errno(&u->why, "%s", path);
		return u;
	}
	struct input *in = input_from_fd(fd, path);

	input_omit_name(in);
	input_limit_expansion(in, &expansion);
	u->result = unpack_archive(&u->tree, in, &options, &u->why);
	error_prefix(&u->why, "%s", path);
	input_close(in);
	return u;
}

enum unpack_result unpack_once(const char *path, unpack_filter *wanted, const struct tree **tree,
			       struct error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static VEC(struct unpacked *) all;
	struct unpacked *u = NULL;

	pthread_mutex_lock(&lock);
	VEC_EACH(each, &all)
		if ((*each)->wanted == wanted && streq((*each)->path, path))
			u = *each;
	if (!u)
		VEC_PUSH(&all, u = unpack_host_file(path, wanted));
	pthread_mutex_unlock(&lock);
	*tree = &u->tree;
	*err = u->why;
	return u->result;
}
