/* Finds the captures in an archive, and reads each along with the files that its code may be in. */
#include "capture/internal.h"

enum { MEMBERS_MAX = 100000, NAME_BYTES_MAX = 16 << 20, INNER_ARCHIVES_MAX = 256 };

/* zstd gives nothing of a block until it has all of it. */
enum { ZSTD_FIRST_BYTES = 160 << 10 };

struct contents {
	struct tree tree;
	struct string_list captures; /* the paths of their main files */
	struct string_list code;
	size_t outer_members, inner_archives;
};

static enum unpack_result unpack(struct tree *t, struct input *in, const char *folder,
				 struct error *err)
{
	return unpack_archive(
		t, in, &(struct unpack_options){ folder, NULL, MEMBERS_MAX, NAME_BYTES_MAX }, err);
}

static int unpack_inner(struct tree *t, const char *path, struct store file, struct error *err)
{
	struct input *in = input_from_store(file, path);
	/* perf's own holds a build-ID cache, which belongs beside the capture. */
	char *folder = starts_with(path_base(path), "perf.") ? xmemdup(path, path_folder_len(path))
							     : xasprintf("%s/", path);
	/* One that is damaged, or only a compressed log, costs no more than its own members. */
	enum unpack_result result = unpack(t, in, folder, err);

	input_close(in);
	free(folder);
	return result == UNPACK_FAILED ? -1 : 0;
}

static bool may_name_code(const char *base)
{
	return streq(base, "kallsyms") || streq(base, "modules") || strstr(base, ".ko") ||
	       path_ends_with(base, ".map");
}

/* Takes a member for a capture, for code or for another archive. `start` has its first bytes. */
static int classify(struct contents *c, uint32_t number, struct store file, struct input *start,
		    struct error *err)
{
	const char *path = keyset_key(&c->tree.paths, number), *base = path_base(path);
	bool is_symlink = c->tree.members.at[number].link;
	bool is_link = is_symlink || c->tree.members.at[number].is_hard_link;
	const uint8_t *bytes;
	ssize_t len = input_peek(start, CAPTURE_PROBE_BYTES, &bytes, err);

	if (len < 0)
		return error_prefix(err, "%s", path);
	if (capture_format_of(base, NULL, 0)) {
		VEC_PUSH(&c->captures, path);
	} else if (capture_format_of(base, bytes, (size_t)len)) {
		if (is_symlink)
			return 0;
		VEC_PUSH(&c->captures, path);
		/* A hard link is a capture again, at no cost to the archive's size. */
		return is_link ? expansion_add(file.expansion, file.size, err) : 0;
	} else if ((input_has_magic(bytes, (size_t)len, "\177ELF") && !input_is_zstd(start)) ||
		   may_name_code(base)) {
		/* Files are found by their build IDs in any case. */
		if (!is_link || !strstr(path, ".build-id/"))
			VEC_PUSH(&c->code, path);
	} else if (number < c->outer_members && !is_link && unpack_probe(bytes, (size_t)len) &&
		   (strstr(base, ".tar") || strstr(base, ".tgz") || strstr(base, ".zip")) &&
		   c->inner_archives++ < INNER_ARCHIVES_MAX) {
		return unpack_inner(&c->tree, path, file, err);
	}
	return 0;
}

/* Also unpacks archives within the archive, one level deep, as `perf archive --all` has one. */
static int list_contents(struct contents *c, struct error *err)
{
	int status = 0;

	c->outer_members = c->tree.members.len;
	for (uint32_t i = 0; i < c->tree.members.len && !status; i++) {
		const struct tree_member *file = tree_find(&c->tree, keyset_key(&c->tree.paths, i));

		if (!file)
			continue;
		struct store first =
			store_part(file->bytes, 0, MIN(file->bytes.size, ZSTD_FIRST_BYTES));

		first.expansion = NULL;
		struct input *start = input_from_store(first, "");

		status = classify(c, i, file->bytes, start, err);
		input_close(start);
	}
	return status;
}

/* Names each file as seen from the capture's folder, or else from the folder around that. */
static void add_companions(struct capture_reader *r, const struct contents *c, bool is_folder)
{
	const char *place = r->main_file;
	size_t own = (size_t)path_folder_len(place);
	size_t around = is_folder ? (size_t)(path_base_of(place, own - 1) - place) : own;

	VEC_EACH(path, &c->code) {
		size_t skip = !strncmp(*path, place, own)      ? own
			      : !strncmp(*path, place, around) ? around
							       : 0;
		const char *kcore = strstr(*path, "kcore_dir/");

		/* Another capture's kernel would decode without complaint, and wrongly. */
		if (!kcore || (kcore == *path + own && skip == own))
			VEC_PUSH(&r->companions, (struct capture_companion){ *path, *path + skip });
	}
}

static void read_member(struct capture_run *run, const char *archive, const struct contents *c,
			const char *member, const char *damage)
{
	const struct tree_member *file = tree_find(&c->tree, member);
	bool is_folder = path_folder_len(member) && capture_format_of_main(path_base(member));
	char *name = is_folder ? xmemdup(member, path_folder_len(member) - 1) : xstrdup(member);
	char *path = c->captures.len == 1 ? xstrdup(archive) : xasprintf("%s/%s", archive, name);
	struct input *in = file ? input_from_store(file->bytes, path) : NULL;
	struct capture_reader r = capture_reader_new(run, path);
	struct error err;

	if (c->captures.len > 1 && !run->several)
		r.info.name = name;
	r.tree = &c->tree;
	r.main_file = member;
	add_companions(&r, c, is_folder);
	if (damage)
		capture_reader_cut(&r, UNKNOWN, damage);
	int status = in ? capture_format_read(&r, in, &err)
			: error_set(&err, "a later member of the archive has replaced it");

	capture_reader_end(&r, status, &err);
	input_close(in);
	free(path);
	free(name);
}

void capture_archive_read(struct capture_run *run, struct input *in, const char *otherwise)
{
	struct capture_reader r = capture_reader_new(run, input_name(in));
	struct contents c = { 0 };
	struct error err, why;
	enum unpack_result result = unpack(&c.tree, in, "", &why);
	const char *damage = result == UNPACK_DAMAGED ? why.text : NULL;

	if (result == UNPACK_FAILED || list_contents(&c, &err)) {
		capture_reader_end(&r, -1, result == UNPACK_FAILED ? &why : &err);
	} else if (c.captures.len) {
		/* Any of them may need what is missing, but only the last reports it. */
		for (size_t i = 0; i < (run->options->kind_only ? 1 : c.captures.len); i++)
			read_member(run, input_name(in), &c, c.captures.at[i],
				    i + 1 == c.captures.len ? damage : NULL);
	} else if (damage) {
		capture_reader_cut(&r, UNKNOWN, damage);
		capture_reader_end(&r, 0, &err);
	} else {
		CAPTURE_REFUSE(
			&r, FINDING_NOT_A_CAPTURE, UNKNOWN, &err, "%s",
			result ? otherwise
			       : "The archive holds no perf.data and no snapshot.ini. If it "
				 "holds binaries, as the output of perf archive does, give it "
				 "to the decoder with --symdir.");
		capture_reader_end(&r, -1, &err);
	}
	VEC_FREE(&c.captures);
	VEC_FREE(&c.code);
	tree_free(&c.tree);
}
