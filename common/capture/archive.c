/* Finds the captures in an archive, and reads each along with the files that its code may be in. */
#include "capture/internal.h"

/* An archive can be made to hold itself. */
enum { MEMBERS_MAX = 100000, NAME_BYTES_MAX = 16 << 20, DEPTH_MAX = 32 };

struct contents {
	struct tree tree;
	struct string_list captures; /* the paths of their main files */
	struct string_list code;
	struct code_index *index; /* of `code`; NULL if nobody will hear of files */
	VEC(char *) unread; /* for each member that may hold a capture but was not read, why */
};

static enum unpack_result unpack(struct tree *t, struct input *in, const char *folder,
				 struct error *err)
{
	const struct unpack_options options = { folder, NULL, MEMBERS_MAX, NAME_BYTES_MAX };
	enum unpack_result result = unpack_archive(t, in, &options, err);

	if (t->members.len > MEMBERS_MAX || t->paths.copies.total > 2 * NAME_BYTES_MAX)
		return error_set(
			err,
			"the archives have more than %d members or %d MiB of names, which is the limit",
			MEMBERS_MAX, NAME_BYTES_MAX >> 20);
	return result;
}

static void leave_unread(struct contents *c, const char *path, const char *why)
{
	VEC_PUSH(&c->unread, xasprintf("%.500s: %s", path, why));
}

static int unpack_inner(struct contents *c, const char *path, struct input *in, struct error *err)
{
	/* perf's own holds a build-ID cache, which belongs beside the capture. */
	bool is_cache = starts_with(path_base(path), "perf.symbols.") ||
			strstr(path_base(path), ".data.tar");
	char *folder = is_cache ? xmemdup(path, path_folder_len(path)) : xasprintf("%s/", path);
	enum unpack_result result = unpack(&c->tree, in, folder, err);

	free(folder);
	if (result == UNPACK_DAMAGED)
		leave_unread(c, path, err->text);
	return result == UNPACK_FAILED ? error_prefix(err, "%s", path) : 0;
}

/* A compressed file goes by the name that it had before, as in a folder. */
static const char *plain_path(struct contents *c, const char *path)
{
	char *plain = arena_copy(&c->tree.links, path, decompress_plain_len(path));

	/* The kernel records a module with its ending. */
	return strstr(path_base(path), ".ko") || tree_find(&c->tree, plain) ? path : plain;
}

static int classify(struct contents *c, uint32_t number, struct store file, struct input *in,
		    unsigned depth, struct error *err)
{
	const char *path = keyset_key(&c->tree.paths, number), *base = path_base(path);
	bool is_symlink = c->tree.members.at[number].link;
	bool is_link = is_symlink || c->tree.members.at[number].is_hard_link;

	switch (capture_content_of(base, in, err)) {
	case CAPTURE_CONTENT_CAPTURE:
		if (is_symlink && !capture_format_of(base, NULL, 0))
			return 0;
		VEC_PUSH(&c->captures, path);
		/* A hard link is a capture again, at no cost to the archive's size. */
		return is_link ? expansion_add(file.expansion, file.size, err) : 0;
	case CAPTURE_CONTENT_CODE:
		/* Files are found by their build IDs in any case. */
		if (!is_link || !strstr(path, ".build-id/"))
			VEC_PUSH(&c->code, input_is_compressed(in) ? plain_path(c, path) : path);
		return 0;
	case CAPTURE_CONTENT_ARCHIVE:
		if (!is_symlink && depth < DEPTH_MAX)
			return unpack_inner(c, path, in, err);
		if (!is_symlink)
			leave_unread(c, path, "it lies inside too many other archives");
		return 0;
	case CAPTURE_CONTENT_UNREADABLE:
		leave_unread(c, path, err->text);
		/* It may be the limit on expansion that was met. */
		return expansion_add(file.expansion, 0, err);
	default:
		return 0;
	}
}

/* Archives within the archive add their members, which then get their turn. */
static int list_contents(struct contents *c, struct error *err)
{
	size_t level_end = c->tree.members.len;
	unsigned depth = 0;
	int status = 0;

	for (uint32_t i = 0; i < c->tree.members.len && !status; i++) {
		const struct tree_member *file = tree_find(&c->tree, keyset_key(&c->tree.paths, i));

		if (i == level_end) {
			level_end = c->tree.members.len;
			depth++;
		}
		if (!file)
			continue;
		struct input *in = input_from_store(file->bytes, "");

		status = classify(c, i, file->bytes, in, depth, err);
		input_close(in);
	}
	return status;
}

static void report_unread(struct capture_reader *r, const struct contents *c)
{
	if (c->unread.len)
		findings_raise(&r->findings, &FINDING_MEMBER_UNREAD, NULL, c->unread.len, UNKNOWN,
			       "A member of the archive may hold captures that were left out: %s",
			       c->unread.at[0]);
}

static bool is_main_of_folder(const char *member)
{
	char *plain = xmemdup(member, decompress_plain_len(member));
	bool is_main = path_folder_len(member) && capture_format_of_main(path_base(plain));

	free(plain);
	return is_main;
}

/* The length of the folder that a capture lies in, where the capture may be a folder itself. */
static size_t around_len(const char *member)
{
	size_t own = (size_t)path_folder_len(member);

	return is_main_of_folder(member) ? (size_t)(path_base_of(member, own - 1) - member) : own;
}

static void index_code(struct contents *c)
{
	c->index = code_index_new(&c->tree);
	VEC_EACH(member, &c->captures) {
		code_index_add_home(c->index, *member, (size_t)path_folder_len(*member));
		code_index_add_home(c->index, *member, around_len(*member));
	}
	VEC_EACH(path, &c->code)
		code_index_add_file(c->index, *path);
}

static void read_member(struct capture_run *run, const char *archive, const struct contents *c,
			const char *member, bool is_last, const char *damage)
{
	const struct tree_member *file = tree_find(&c->tree, member);
	char *plain = xmemdup(member, decompress_plain_len(member));
	char *name = is_main_of_folder(member) ? xmemdup(member, path_folder_len(member) - 1)
					       : xstrdup(member);
	char *path = c->captures.len == 1 ? xstrdup(archive) : xasprintf("%s/%s", archive, name);
	struct input *in = file ? input_from_store(file->bytes, path) : NULL;
	struct capture_reader r = capture_reader_new(run, path);
	struct error err;

	if (c->captures.len > 1 && !run->several)
		r.info.name = name;
	r.tree = &c->tree;
	r.main_file = plain;
	r.code = c->index;
	r.own_len = (size_t)path_folder_len(member);
	r.around_len = around_len(member);
	/* Any capture may need what is missing, but only the last reports it. */
	if (is_last)
		report_unread(&r, c);
	if (is_last && damage)
		capture_reader_cut(&r, UNKNOWN, damage);
	int status = in ? capture_format_read(&r, in, &err)
			: error_set(&err, "a later member of the archive has replaced it");

	capture_reader_end(&r, status, &err);
	input_close(in);
	free(path);
	free(name);
	free(plain);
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
		if (!run->options->kind_only && run->handler->sideband)
			index_code(&c);
		for (size_t i = 0; i < (run->options->kind_only ? 1 : c.captures.len); i++)
			read_member(run, input_name(in), &c, c.captures.at[i],
				    i + 1 == c.captures.len, damage);
	} else if (damage) {
		capture_reader_cut(&r, UNKNOWN, damage);
		capture_reader_end(&r, 0, &err);
	} else if (c.unread.len) {
		CAPTURE_REFUSE(&r, FINDING_NOT_A_CAPTURE, UNKNOWN, &err,
			       "The archive holds no capture that can be read: %s", c.unread.at[0]);
		capture_reader_end(&r, -1, &err);
	} else if (otherwise) {
		CAPTURE_REFUSE(
			&r, FINDING_NOT_A_CAPTURE, UNKNOWN, &err, "%s",
			result ? otherwise
			       : "The archive holds no perf.data and no snapshot.ini. If it "
				 "holds binaries, as the output of perf archive does, give it "
				 "to the decoder with --symdir.");
		capture_reader_end(&r, -1, &err);
	}
	VEC_EACH(why_unread, &c.unread)
		free(*why_unread);
	VEC_FREE(&c.unread);
	VEC_FREE(&c.captures);
	VEC_FREE(&c.code);
	code_index_free(c.index);
	tree_free(&c.tree);
}
