/* Tells whether each operand is a folder, an archive or a single file, and reads it as that. */
#include "capture/internal.h"

void capture_path_read(struct capture_run *run, const char *path, bool in_folder)
{
	bool standard = !path || streq(path, "-");
	struct capture_reader r = capture_reader_new(run, standard ? "standard input" : path);
	struct expansion expansion = { 0 };
	const uint8_t *bytes;
	struct error err;

	if (!standard && !run->options->raw && capture_folder_read(run, path))
		return;
	struct input *in = input_open(path, &err);

	if (!in) {
		r.error_names_path = true;
		capture_reader_end(&r, -1, &err);
		return;
	}
	input_omit_name(in);
	input_limit_expansion(in, &expansion);
	ssize_t have = capture_format_glance(run->options, in, &bytes, &err);

	input_show_progress(in);
	if (have >= 0 && !run->options->raw && !capture_format_of("", bytes, (size_t)have) &&
	    unpack_probe(bytes, (size_t)have))
		capture_archive_read(run, in,
				     in_folder ? NULL : capture_explain(bytes, (size_t)have));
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
		capture_path_read(&run, *files, false);
	while (*files && *++files);
	if (run.failed)
		*err = run.first;
	return run.failed ? -1 : 0;
}

struct glance {
	enum capture_trace kind;
	bool is_snapshot;
};

static int note_kind(void *arg, const struct capture_info *info, struct error *err)
{
	(void)err;
	*(struct glance *)arg = (struct glance){ info->trace, streq(info->format, "snapshot") };
	return 0;
}

int capture_kind(const char *path, enum capture_trace *kind, bool *is_snapshot, struct error *err)
{
	char *files[] = { path ? xstrdup(path) : NULL, NULL };
	struct glance seen = { CAPTURE_ANY, false };
	int status = capture_read(files, &(struct capture_options){ .kind_only = true },
				  &(struct capture_handler){ .begin = note_kind }, &seen, err);

	free(files[0]);
	*kind = seen.kind;
	if (is_snapshot)
		*is_snapshot = seen.is_snapshot;
	if (!status && *kind == CAPTURE_ANY)
		return error_set(err, "%s: unfinished: it ends before it says what it holds",
				 path ? path : "standard input");
	return status;
}
