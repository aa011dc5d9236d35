/* Reads a folder: one that is a capture, or one that holds captures and archives at any depth. */
#include "capture/internal.h"

#include "files/file_log.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEPTH_MAX = 64 };

struct listing {
	char *top; /* with its links resolved, and a slash */
	VEC(char *) paths;
};

static int read_main_file(struct capture_reader *r, struct store *file, struct expansion *expansion,
			  struct error *err)
{
	if (tree_open_packed(r->tree, r->main_file, file, err) < 0)
		return -1;
	struct input *in = input_from_store(*file, r->info.path);

	input_limit_expansion(in, expansion);
	input_show_progress(in);
	int status = capture_format_read(r, in, err);

	input_close(in);
	return status;
}

/* The main file of a folder that is one capture, or NULL. */
static const char *main_file_of(const char *folder)
{
	struct error ignored;
	struct tree tree;
	const char *name =
		tree_of_folder(&tree, folder, &ignored) ? NULL : capture_format_find_main(&tree);

	tree_free(&tree);
	return name;
}

static void read_one(struct capture_run *run, const char *path, const char *folder,
		     const char *main_file)
{
	struct capture_reader r = capture_reader_new(run, path);
	struct expansion expansion = { 0 };
	struct store file = { 0 };
	struct tree tree;
	struct error err;

	r.tree = &tree;
	r.main_file = main_file;
	bool failed =
		tree_of_folder(&tree, folder, &err) || read_main_file(&r, &file, &expansion, &err);

	capture_reader_end(&r, failed ? -1 : 0, &err);
	store_close(&file);
	tree_free(&tree);
}

/* One that cannot be told counts, so that reading it says why. */
static bool may_hold_captures(const char *path)
{
	struct expansion expansion = { 0 };
	struct error ignored;
	struct input *in = input_open(path, &ignored);
	enum capture_content content = CAPTURE_CONTENT_UNREADABLE;

	if (in) {
		input_limit_expansion(in, &expansion);
		content = capture_content_of(path_base(path), in, &ignored);
	}
	input_close(in);
	return content != CAPTURE_CONTENT_CODE && content != CAPTURE_CONTENT_OTHER;
}

/* A link such as `latest` would count a capture twice. */
static bool leads_inside(const struct listing *l, const char *link)
{
	char *real = realpath(link, NULL);
	bool inside = real && starts_with(real, l->top);

	free(real);
	return inside;
}

static int is_visible(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int list_folder(struct listing *l, const char *folder, int depth, struct error *err);

static int list_entry(struct listing *l, const char *path, int depth, struct error *err)
{
	struct stat st;
	bool is_link = !lstat(path, &st) && S_ISLNK(st.st_mode);

	file_log_path(path);
	if (stat(path, &st))
		return is_link ? 0 : error_errno(err, "%s", path);
	if (is_link && leads_inside(l, path))
		return 0;
	if (S_ISDIR(st.st_mode) ? !!main_file_of(path)
				: S_ISREG(st.st_mode) && may_hold_captures(path))
		VEC_PUSH(&l->paths, xstrdup(path));
	else if (S_ISDIR(st.st_mode) && !is_link)
		return list_folder(l, path, depth + 1, err);
	return 0;
}

static int list_folder(struct listing *l, const char *folder, int depth, struct error *err)
{
	struct dirent **entries;
	int count, status = 0;

	if (depth == DEPTH_MAX)
		return error_set(err, "%s lies %d folders deep, which is the limit", folder,
				 DEPTH_MAX);
	file_log_folder(folder);
	if ((count = scandir(folder, &entries, is_visible, by_name)) < 0)
		return error_errno(err, "%s", folder);
	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s%s%s", folder, path_ends_with(folder, "/") ? "" : "/",
				       entries[i]->d_name);
		struct error later;

		status |= list_entry(l, path, depth, status ? &later : err);
		free(path);
		free(entries[i]);
	}
	free(entries);
	return status;
}

static void read_many(struct capture_run *run, const char *folder)
{
	char *real = realpath(folder, NULL);
	struct listing l = { .top = xasprintf("%s/", real ? real : folder) };
	struct capture_reader r = capture_reader_new(run, folder);
	uint64_t before = run->captures;
	bool several = run->several;
	struct error err;
	int status = list_folder(&l, folder, 0, &err);

	run->several |= l.paths.len > 1;
	VEC_EACH(path, &l.paths) {
		if (!run->options->kind_only || run->captures == before)
			capture_path_read(run, *path, true);
		free(*path);
	}
	run->several = several;
	r.error_names_path = status;
	if (!status && run->captures == before)
		status = CAPTURE_REFUSE(&r, FINDING_NOT_A_CAPTURE, UNKNOWN, &err,
					"This folder holds no perf.data and no snapshot.ini.");
	if (status)
		capture_reader_end(&r, -1, &err);
	VEC_FREE(&l.paths);
	free(l.top);
	free(real);
}

/* The folder whose main file this is, to be freed; or NULL. */
static char *folder_of_main(const char *path)
{
	const struct capture_format *format = capture_format_of_main(path_base(path));
	struct stat st;

	if (!format || stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	int len = path_folder_len(path);
	char *sibling = xasprintf("%.*s./%s", len, path, format->sibling ? format->sibling : "");
	bool is_main = !access(sibling, F_OK);

	free(sibling);
	return is_main ? xasprintf("%.*s.", len, path) : NULL;
}

static bool is_folder(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

char *capture_folder_of(const char *path)
{
	char *folder = is_folder(path) && main_file_of(path) ? xstrdup(path) : folder_of_main(path);
	char *real = folder ? realpath(folder, NULL) : NULL;

	free(folder);
	return real;
}

bool capture_folder_read(struct capture_run *run, const char *path)
{
	const char *main_file = is_folder(path) ? main_file_of(path) : NULL;
	char *folder = folder_of_main(path);

	if (folder)
		read_one(run, path, folder, path_base(path));
	else if (main_file)
		read_one(run, path, path, main_file);
	else if (is_folder(path))
		read_many(run, path);
	else
		return false;
	free(folder);
	return true;
}
