#include "files/tree.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/path.h"
#include "files/decompress.h"
#include "files/file_log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

/* How many parts of paths one lookup may visit. It ends a loop of links. */
enum { STEPS_MAX = 256 };

int tree_of_folder(struct tree *t, const char *path, struct error *err)
{
	*t = (struct tree){ .folder = realpath(path, NULL) };
	return t->folder ? 0 : error_set(err, "%s", strerror(errno));
}

void tree_add(struct tree *t, const char *path, struct tree_member member)
{
	uint32_t n = keyset_add(&t->paths, path, strlen(path), NULL);

	if (member.link)
		member.link = arena_copy(&t->links, member.link, strlen(member.link));
	if (n == t->members.len)
		VEC_PUSH(&t->members, member);
	else
		t->members.at[n] = member;
}

void tree_free(struct tree *t)
{
	free(t->folder);
	spill_close(&t->spill);
	keyset_free(&t->paths);
	VEC_FREE(&t->members);
	arena_free(&t->links);
}

/* Moves the first part of `*path` to `at`, whose parts end in slashes. False if it climbs out. */
static bool take_part(struct buf *at, const char **path)
{
	const char *part = *path;
	size_t len = strcspn(part, "/");

	*path += len + (part[len] == '/');
	if (len == 2 && starts_with(part, "..")) {
		if (!at->len)
			return false;
		at->len = (size_t)(path_base_of(at->at, at->len - 1) - at->at);
	} else if (len > 1 || (len && *part != '.')) {
		buf_add(at, part, len);
		buf_putc(at, '/');
	}
	return true;
}

char *tree_join(const char *from, const char *path)
{
	struct buf out = { 0 };

	buf_puts(&out, from);
	while (*path)
		if (!take_part(&out, &path)) {
			buf_free(&out);
			return NULL;
		}
	out.len -= out.len > 0;
	buf_string(&out);
	return out.at;
}

static const struct tree_member *member_named(const struct tree *t, const char *path, size_t len)
{
	uint32_t n = keyset_find(&t->paths, path, len);

	return n == KEYSET_NONE ? NULL : &t->members.at[n];
}

/* Walks a path part by part, as a kernel does. Absolute links start at its first `root` bytes. */
static const struct tree_member *follow(const struct tree *t, const char *path, size_t root,
					int *steps)
{
	const struct tree_member *member = NULL;
	const char *rest = path;
	char *expanded = NULL;
	struct buf at = { 0 };

	for (size_t before = 0; *rest; before = at.len) {
		member = NULL;
		if (++*steps > STEPS_MAX || at.len + strlen(rest) > PATH_MAX ||
		    !take_part(&at, &rest))
			break;
		member = at.len > before ? member_named(t, at.at, at.len - 1) : NULL;
		if (!member || !member->link)
			continue;
		bool absolute = *member->link == '/';
		char *next =
			xasprintf("%.*s%s/%s", absolute ? (int)root : 0, path, member->link, rest);

		at.len = absolute ? 0 : before;
		free(expanded);
		rest = expanded = next;
	}
	/* Without a link on the way, another root would change nothing. */
	if (!expanded)
		*steps = STEPS_MAX;
	free(expanded);
	buf_free(&at);
	return member;
}

const struct tree_member *tree_find(const struct tree *t, const char *path)
{
	const struct tree_member *member = member_named(t, path, strlen(path));
	int steps = 0;

	if (member && !member->link)
		return member;
	member = follow(t, path, 0, &steps);
	for (const char *slash = path;
	     !member && steps < STEPS_MAX && (slash = strchr(slash, '/'));)
		member = follow(t, path, (size_t)(++slash - path), &steps);
	return member;
}

/* Whether a path with its links resolved is the tree's folder, or lies in it. */
static bool contains(const struct tree *t, const char *real)
{
	size_t len = strlen(t->folder);

	return starts_with(real, t->folder) && (!real[len] || real[len] == '/' || len == 1);
}

static int open_exactly(const struct tree *t, const char *path, struct store *file,
			struct error *err)
{
	if (!t->folder) {
		const struct tree_member *member = tree_find(t, path);

		if (member)
			*file = member->bytes;
		return !member;
	}
	char *named = xasprintf("%s/%s", t->folder, path);

	file_log_path(named);
	char *real = realpath(named, NULL);
	uint64_t size;
	int fd, status = 0;

	if (!real)
		status = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG
				 ? 1
				 : error_errno(err, "%s", path);
	else if (!contains(t, real))
		status = error_set(err, "%s leads outside the capture's folder; copy the file in",
				   path);
	else if ((fd = file_open_regular(real, &size)) >= 0)
		*file = (struct store){ fd, true, 0, size, NULL };
	else if (errno == EINVAL || errno == EISDIR)
		status = error_set(err, "%s is not a regular file", path);
	else
		status = error_errno(err, "%s", path);
	free(named);
	free(real);
	return status;
}

int tree_open_packed(const struct tree *t, const char *path, struct store *file, struct error *err)
{
	int status = open_exactly(t, path, file, err);

	for (const char *const *suffix = decompress_suffixes; *suffix && status > 0; suffix++) {
		char *packed = xasprintf("%s%s", path, *suffix);

		status = open_exactly(t, packed, file, err);
		free(packed);
	}
	return status;
}

int tree_open(const struct tree *t, const char *path, struct store *file, struct error *err)
{
	int status = open_exactly(t, path, file, err);

	if (status <= 0)
		return status;
	status = tree_open_packed(t, path, file, err);
	return status ? status : decompress_store(file, path, err);
}

bool tree_has(const struct tree *t, const char *path)
{
	struct store file = { 0 };
	struct error ignored;
	int status = tree_open_packed(t, path, &file, &ignored);

	store_close(&file);
	return status <= 0;
}

/* The search for a name in any letter case, which does not count where many snapshots are saved. */
struct spelling {
	char *name; /* it takes the spelling of each match */
	size_t len;
	bool found, ambiguous;
};

static void consider(struct spelling *s, const char *candidate)
{
	if (strncasecmp(candidate, s->name, s->len) ||
	    (candidate[s->len] && decompress_plain_len(candidate) != s->len))
		return;
	s->ambiguous |= s->found && memcmp(s->name, candidate, s->len) != 0;
	s->found = true;
	memcpy(s->name, candidate, s->len);
}

/* Considers each entry of the folder that precedes the name in `path`, unless one is exact. */
static void consider_folder(const struct tree *t, const char *path, struct spelling *s)
{
	char *named = xasprintf("%s/%.*s", t->folder, (int)(s->name - path), path);
	char *real = realpath(named, NULL), *name = xmemdup(s->name, s->len);
	DIR *dir = real && contains(t, real) ? opendir(real) : NULL;
	struct stat st;

	if (!dir && (!real || contains(t, real)))
		stop_if_exhausted(named);
	bool exact = dir && !fstatat(dirfd(dir), name, &st, AT_SYMLINK_NOFOLLOW);

	for (struct dirent *entry; dir && !exact && (entry = readdir(dir));)
		consider(s, entry->d_name);
	if (dir)
		closedir(dir);
	free(named);
	free(real);
	free(name);
}

/* A folder is searched one part of the path at a time, and an archive for the whole path. */
int tree_respell(const struct tree *t, char *path, size_t from, struct error *err)
{
	for (char *name = path + from; *name;) {
		struct spelling s = { name, .len = strcspn(name, t->folder ? "/" : "") };

		if (t->folder)
			consider_folder(t, path, &s);
		for (uint32_t i = 0; i < t->members.len; i++)
			if (!strncmp(keyset_key(&t->paths, i), path, from))
				consider(&s, (const char *)keyset_key(&t->paths, i) + from);
		if (s.ambiguous)
			return error_set(
				err,
				"%.300s could be any of several files that differ only in letter case",
				path);
		name += s.len + (name[s.len] == '/');
	}
	return 0;
}
