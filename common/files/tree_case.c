/* Snapshots are often saved where file names have no letter case, and then read where they do. */
#include "files/tree.h"

#include <dirent.h>
#include <strings.h>

/* The search for one name. `found` has its length. */
struct search {
	const char *name;
	char *found;
	bool ambiguous;
};

static void consider(struct search *s, const char *candidate)
{
	size_t len = strlen(s->name);

	if (strncasecmp(candidate, s->name, len) ||
	    (candidate[len] && !streq(candidate + len, ".zst")))
		return;
	if (s->found)
		s->ambiguous |= memcmp(s->found, candidate, len) != 0;
	else
		s->found = xmemdup(candidate, len);
}

/* Writes what was found over the name. Returns false if there were several. */
static bool adopt(struct search *s, char *name)
{
	if (s->found)
		memcpy(name, s->found, strlen(s->found));
	free(s->found);
	return !s->ambiguous;
}

static bool respell_member(const struct tree *t, char *path, size_t from)
{
	struct search s = { .name = path + from };

	for (uint32_t i = 0; i < t->members.len; i++) {
		const char *member = keyset_key(&t->paths, i);

		if (!strncmp(member, path, from))
			consider(&s, member + from);
	}
	return adopt(&s, path + from);
}

/* `path` ends with the name, which starts at `from`. */
static bool respell_name(const struct tree *t, char *path, size_t from)
{
	char *named = xasprintf("%s/%.*s", t->folder, (int)from, path),
	     *real = realpath(named, NULL);
	DIR *dir = real && tree_contains(t, real) ? opendir(real) : NULL;
	struct search s = { .name = path + from };
	bool exact = false;

	for (struct dirent *entry; dir && !exact && (entry = readdir(dir));) {
		exact = streq(entry->d_name, s.name);
		consider(&s, entry->d_name);
	}
	if (dir)
		closedir(dir);
	free(named);
	free(real);
	if (!exact)
		return adopt(&s, path + from);
	free(s.found);
	return true;
}

static bool respell_file(const struct tree *t, char *path, size_t from)
{
	for (;;) {
		size_t end = from + strcspn(path + from, "/");
		char after = path[end];

		path[end] = '\0';
		bool clear = respell_name(t, path, from);

		path[end] = after;
		if (!clear || !after)
			return clear;
		from = end + 1;
	}
}

int tree_respell(const struct tree *t, char *path, size_t from, struct error *err)
{
	if (t->folder ? respell_file(t, path, from) : respell_member(t, path, from))
		return 0;
	return error_set(
		err, "%.300s could be any of several files that differ only in letter case", path);
}
