/* Tells whether each operand is a folder, an archive or a single file, and reads it as that. */
#include "capture/internal.h"

#include <sys/stat.h>
#include <unistd.h>

static int read_main_file(struct capture_reader *r, struct store *file, struct expansion *expansion,
			  struct error *err)
{
	if (!r->main_file && !(r->main_file = capture_format_find_main(r->tree)))
		return CAPTURE_REFUSE(
			r, FINDING_NOT_A_CAPTURE, UNKNOWN, err,
			"This folder holds neither the snapshot.ini of a snapshot nor "
			"the data of perf record --kcore.");
	if (tree_open_packed(r->tree, r->main_file, file, err) < 0)
		return -1;
	struct input *in = input_from_store(*file, r->info.path);

	input_limit_expansion(in, expansion);
	input_show_progress(in);
	int status = capture_format_read(r, in, err);

	input_close(in);
	return status;
}

/* `main_file` is the file in it that was named, or NULL. */
static void read_folder(struct capture_run *run, const char *path, const char *folder,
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

/* Returns false if the path is neither a folder nor the main file of one. */
static bool try_folder(struct capture_run *run, const char *path)
{
	const struct capture_format *format = capture_format_of_main(path_base(path));
	struct stat st;

	if (stat(path, &st) || !(S_ISDIR(st.st_mode) || (S_ISREG(st.st_mode) && format)))
		return false;
	if (S_ISDIR(st.st_mode)) {
		read_folder(run, path, path, NULL);
		return true;
	}
	char *folder = xasprintf("%.*s.", path_folder_len(path), path);
	char *sibling = xasprintf("%s/%s", folder, format->sibling ? format->sibling : "");
	bool is_main = !access(sibling, F_OK);

	if (is_main)
		read_folder(run, path, folder, path_base(path));
	free(sibling);
	free(folder);
	return is_main;
}

static void read_path(struct capture_run *run, const char *path)
{
	bool standard = !path || streq(path, "-");
	struct capture_reader r = capture_reader_new(run, standard ? "standard input" : path);
	struct expansion expansion = { 0 };
	const uint8_t *bytes;
	struct error err;

	if (!standard && !run->options->raw && try_folder(run, path))
		return;
	struct input *in = input_open(path, &err);

	if (!in) {
		r.error_names_path = true;
		capture_reader_end(&r, -1, &err);
		return;
	}
	input_omit_name(in);
	input_limit_expansion(in, &expansion);
	ssize_t have = capture_format_peek(in, &bytes, &err);

	input_show_progress(in);
	if (have >= 0 && !run->options->raw && !capture_format_of("", bytes, (size_t)have) &&
	    unpack_probe(bytes, (size_t)have))
		capture_archive_read(run, in, capture_explain(bytes, (size_t)have));
	else
		capture_reader_end(&r, have < 0 ? -1 : capture_format_read(&r, in, &err), &err);
	input_close(in);
}

int capture_read(char **files, const struct capture_options *options,
		 const struct capture_handler *handler, void *arg, struct error *err)
{
	struct capture_run run = { options, handler, arg,
				   .several = options->one_of_many || (files[0] && files[1]) };

	do
		read_path(&run, *files);
	while (*files && *++files);
	if (run.failed)
		*err = run.first;
	return run.failed ? -1 : 0;
}

static int note_kind(void *arg, const struct capture_info *info, struct error *err)
{
	(void)err;
	*(enum capture_trace *)arg = info->trace;
	return 0;
}

int capture_kind(const char *path, enum capture_trace *kind, struct error *err)
{
	char *files[] = { path ? xstrdup(path) : NULL, NULL };

	*kind = CAPTURE_ANY;
	int status = capture_read(files, &(struct capture_options){ .kind_only = true },
				  &(struct capture_handler){ .begin = note_kind }, kind, err);

	free(files[0]);
	if (!status && *kind == CAPTURE_ANY)
		return error_set(err, "%s: unfinished: it ends before it says what it holds",
				 path ? path : "standard input");
	return status;
}
