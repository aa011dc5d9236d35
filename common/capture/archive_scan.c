#include "capture/archive_scan.h"

#include "capture/perf/perfdata.h"
#include "capture/snapshot/ini.h"
#include "capture/sniff.h"
#include "files/archive.h"

/* zstd gives nothing of a block until it has all of it. */
enum { ZSTD_FIRST_BYTES = 160 << 10, INNER_ARCHIVES_MAX = 256 };

#define KCORE_DIR "kcore_dir/"

/* The length of the folder part, with its slash. */
static size_t folder_length(const char *path, size_t len)
{
	const char *slash = memrchr(path, '/', len);

	return slash ? (size_t)(slash + 1 - path) : 0;
}

static const char *base_name(const char *path)
{
	return path + folder_length(path, strlen(path));
}

static bool may_name_code(const char *name)
{
	const char *dot = strrchr(name, '.');

	return streq(name, "kallsyms") || streq(name, "modules") || strstr(name, ".ko") ||
	       (dot && streq(dot, ".map"));
}

struct start {
	uint8_t bytes[SNIFF_BYTES];
	size_t len;
	bool packed;
};

static int read_start(const struct store *file, struct start *start, struct error *err)
{
	start->len = MIN(file->size, SNIFF_BYTES);
	if (store_read(file, 0, start->bytes, start->len, err))
		return -1;
	start->packed = sniff_is_zstd(start->bytes, start->len);
	if (!start->packed)
		return 0;
	size_t len = MIN(file->size, ZSTD_FIRST_BYTES);
	char *packed = xmalloc(len);
	struct input *in = input_from_memory(packed, len, "");
	ssize_t n = store_read(file, 0, packed, len, err)
			    ? -1
			    : input_read(in, start->bytes, SNIFF_BYTES, err);

	start->len = (size_t)MAX(n, 0);
	input_close(in);
	free(packed);
	return n < 0 ? -1 : 0;
}

static void add_capture(struct archive_scan *c, const char *path, bool snapshot, bool packed)
{
	size_t folder = folder_length(path, strlen(path));
	bool is_folder = folder && (snapshot || streq(path + folder, "data"));

	VEC_PUSH(&c->captures,
		 (struct archive_scan_capture){
			 path, is_folder ? arena_copy(&c->arena, path, folder - 1) : path, snapshot,
			 packed });
}

static int unpack_inner(struct tree *tree, const char *path, const struct store *file,
			bool has_own_folder, struct error *err)
{
	struct input *in = store_to_input(file, path, err);
	char *folder = has_own_folder ? xasprintf("%s/", path)
				      : xmemdup(path, folder_length(path, strlen(path)));
	const uint8_t *bytes;
	/* One that is damaged, or only a compressed log, costs no more than its own members. */
	bool failed = !in || input_peek(in, 1, &bytes, err) < 0 ||
		      archive_unpack(tree, folder, in, err) == ARCHIVE_FAILED;

	input_close(in);
	free(folder);
	return failed ? -1 : 0;
}

int archive_scan_list(struct archive_scan *c, struct tree *tree, struct error *err)
{
	size_t outer = tree->members.len, inner_archives = 0;

	for (uint32_t i = 0; i < tree->members.len; i++) {
		const char *path = keyset_key(&tree->paths, i), *name = base_name(path);
		struct store file;
		struct start start;

		if (tree_open_member(tree, path, &file))
			continue;
		if (read_start(&file, &start, err))
			return -1;
		bool is_link = tree->members.at[i].link;

		if (ini_same(name, "snapshot.ini")) {
			add_capture(c, path, true, false);
		} else if (perfdata_has_magic(start.bytes, start.len)) {
			/* A hard link is a capture again, at no cost to the archive's size. */
			if (tree->members.at[i].is_alias)
				continue;
			if (is_link && expansion_add(file.expansion, file.size, err))
				return -1;
			add_capture(c, path, false, start.packed);
		} else if ((sniff_is_elf(start.bytes, start.len) && !start.packed) ||
			   may_name_code(name)) {
			/* Files are found by their build IDs in any case. */
			if (!is_link || !strstr(path, ".build-id/"))
				VEC_PUSH(&c->code, path);
		} else if (i < outer && !is_link && sniff_is_archive(start.bytes, start.len) &&
			   (strstr(name, ".tar") || strstr(name, ".tgz") || strstr(name, ".zip")) &&
			   inner_archives++ < INNER_ARCHIVES_MAX) {
			/* perf's own holds a build-ID cache, which belongs beside the capture. */
			if (unpack_inner(tree, path, &file, !starts_with(name, "perf."), err))
				return -1;
		}
	}
	return 0;
}

void archive_scan_free(struct archive_scan *c)
{
	VEC_FREE(&c->captures);
	VEC_FREE(&c->code);
	arena_free(&c->arena);
}

void archive_scan_accompany(const struct archive_scan *c,
			    const struct archive_scan_capture *capture, struct capture_reader *r)
{
	const char *place = capture->path;
	size_t own = folder_length(place, strlen(place));
	size_t around = capture->name == place ? own : folder_length(place, own - 1);

	VEC_EACH(path, &c->code) {
		size_t skip = !strncmp(*path, place, own)      ? own
			      : !strncmp(*path, place, around) ? around
							       : 0;
		const char *kcore = strstr(*path, KCORE_DIR);

		/* Another capture's kernel would decode without complaint, and wrongly. */
		if (kcore && (kcore != *path + own || skip != own))
			continue;
		VEC_PUSH(&r->companions, (struct companion){ *path, *path + skip });
	}
}
