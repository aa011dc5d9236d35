#include "files/tree.h"

#include "base/buf.h"
#include "base/file.h"
#include "files/file_log.h"

#include <errno.h>

enum { LINK_HOPS_MAX = 8, LINK_DEPTH_MAX = 32 };

int tree_of_folder(struct tree *t, const char *path, struct error *err)
{
	t->folder = realpath(path, NULL);
	return t->folder ? 0 : error_errno(err, "%s", path);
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
	store_close(&t->spool);
	keyset_free(&t->paths);
	VEC_FREE(&t->members);
	arena_free(&t->links);
}

char *tree_join(const char *from, const char *path)
{
	struct buf out = { 0 };

	buf_puts(&out, from);
	for (size_t len; *path; path += len + (path[len] == '/')) {
		len = strcspn(path, "/");
		if (len == 2 && starts_with(path, "..")) {
			if (!out.len) {
				buf_free(&out);
				return NULL;
			}
			for (out.len--; out.len && out.at[out.len - 1] != '/';)
				out.len--;
		} else if (len > 1 || (len && *path != '.')) {
			buf_add(&out, path, len);
			buf_putc(&out, '/');
		}
	}
	out.len -= out.len > 0;
	buf_string(&out);
	return out.at;
}

/* The member that the path names, or else a link to a folder on its way; `len` says which. */
static const struct tree_member *first_member(const struct tree *t, const char *path, size_t *len)
{
	*len = strlen(path);
	uint32_t n = keyset_find(&t->paths, path, *len);
	const char *slash = path;

	if (n != KEYSET_NONE)
		return &t->members.at[n];
	for (int depth = 0; depth < LINK_DEPTH_MAX && (slash = strchr(slash, '/')); depth++) {
		*len = (size_t)(slash++ - path);
		n = keyset_find(&t->paths, path, *len);
		if (n != KEYSET_NONE && t->members.at[n].link)
			return &t->members.at[n];
	}
	return NULL;
}

int tree_open_member(const struct tree *t, const char *path, struct store *file)
{
	char *followed = NULL;
	size_t len;
	const struct tree_member *member = first_member(t, path, &len);

	for (int hops = 0; member && member->link && hops < LINK_HOPS_MAX; hops++) {
		char *next =
			xasprintf("%s%s", member->link, path + len + (path[len] && !*member->link));

		free(followed);
		path = followed = next;
		member = first_member(t, path, &len);
	}
	bool found = member && !member->link;

	if (found)
		*file = (struct store){ t->spool.fd, false, member->at, member->size,
					t->spool.expansion };
	free(followed);
	return !found;
}

bool tree_contains(const struct tree *t, const char *real)
{
	size_t len = strlen(t->folder);

	return starts_with(real, t->folder) && (!real[len] || real[len] == '/' || len == 1);
}

static int open_exactly(const struct tree *t, const char *path, struct store *file,
			struct error *err)
{
	if (!t->folder)
		return tree_open_member(t, path, file);
	char *named = xasprintf("%s/%s", t->folder, path);

	file_log_path(named);
	char *real = realpath(named, NULL);
	uint64_t size;
	int fd, status = 0;

	if (!real)
		status = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG
				 ? 1
				 : error_errno(err, "%s", path);
	else if (!tree_contains(t, real))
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

static int open_either(const struct tree *t, const char *path, struct store *file, bool *packed,
		       struct error *err)
{
	int status = open_exactly(t, path, file, err);

	*packed = status > 0;
	if (*packed) {
		char *other = xasprintf("%s.zst", path);

		status = open_exactly(t, other, file, err);
		free(other);
	}
	return status;
}

int tree_open(const struct tree *t, const char *path, struct store *file, struct error *err)
{
	bool packed;
	int status = open_either(t, path, file, &packed, err);

	return status || !packed ? status : store_inflate(file, path, err);
}

bool tree_has(const struct tree *t, const char *path)
{
	struct store file = { 0 };
	struct error ignored;
	bool packed;
	int status = open_either(t, path, &file, &packed, &ignored);

	store_close(&file);
	return status <= 0;
}
