/* Finds out what form each input has, and hands every capture in it to its reader. */
#include "capture/capture.h"

#include "capture/archive_scan.h"
#include "capture/perf/perfdata.h"
#include "capture/snapshot/ini.h"
#include "capture/snapshot/snapshot.h"
#include "capture/sniff.h"
#include "files/archive.h"

#include <sys/stat.h>
#include <unistd.h>

struct run {
	const struct capture_options *options;
	const struct capture_handler *handler;
	void *arg;
	bool several; /* operands */
	bool failed;
	struct error first;
};

static struct capture_reader start(const struct run *run, const char *path)
{
	return (struct capture_reader){ run->options, run->handler, run->arg,
					.info = { .path = path,
						  .name = run->several ? path : NULL } };
}

static void finish(struct run *run, struct capture_reader *r, int status, struct error *err)
{
	if (capture_reader_end(r, status, err) && !run->failed) {
		run->failed = true;
		run->first = *err;
	}
}

static int not_a_capture(struct capture_reader *r, const char *text, struct error *err)
{
	return capture_reader_stop(
		findings_raise(&r->findings, &FINDING_NOT_A_CAPTURE, NULL, 1, UNKNOWN, "%s", text),
		err);
}

static int load(struct capture_reader *r, struct input *in, struct error *err)
{
	if (store_of_input(&r->file, in, r->options->kind_only ? CAPTURE_KIND_BYTES : UINT64_MAX,
			   err))
		return -1;
	if (input_damage(in))
		capture_reader_cut(r, r->file.size, input_damage(in));
	return 0;
}

static int read_bare(struct capture_reader *r, struct input *in, struct error *err)
{
	r->info.format = "raw";
	r->info.trace = r->options->wanted == CAPTURE_SPE ? CAPTURE_SPE : CAPTURE_CORESIGHT;
	r->info.buffer_count = 1;
	if (load(r, in, err) || capture_reader_begin(r, err))
		return -1;
	struct fragment f = { .cpu = -1,
			      .tid = -1,
			      .last_cpu = -1,
			      .time = UNKNOWN,
			      .size = r->file.size,
			      .store = &r->file };

	if (r->options->kind_only)
		return 0;
	if (f.size)
		return capture_reader_fragment(r, &f, err);
	return capture_reader_stop(findings_raise(&r->findings, &FINDING_EMPTY_BUFFER, NULL, 1,
						  UNKNOWN, "The buffer has no bytes."),
				   err);
}

/* Shows as many bytes as tell the form. A live pipe is not kept waiting for more. */
static ssize_t peek_start(struct input *in, const uint8_t **bytes, struct error *err)
{
	ssize_t have = input_peek(in, 16, bytes, err);

	if (have < 0 || perfdata_has_magic(*bytes, (size_t)have))
		return have;
	return input_peek(in, SNIFF_BYTES, bytes, err);
}

static int read_input(struct capture_reader *r, struct input *in, struct error *err)
{
	const uint8_t *bytes;
	ssize_t have = peek_start(in, &bytes, err);
	uint64_t size;

	if (have < 0)
		return -1;
	bool is_perf = perfdata_has_magic(bytes, (size_t)have);

	if (r->options->raw && is_perf)
		return error_set(err, "this is a perf.data, not a bare buffer; leave out --raw");
	if (r->options->raw)
		return read_bare(r, in, err);
	if (!is_perf && have < SNIFF_BYTES && input_damage(in)) {
		capture_reader_cut(r, (uint64_t)have, input_damage(in));
		return 0;
	}
	if (!is_perf)
		return not_a_capture(r, sniff_explain(bytes, (size_t)have), err);
	input_seekable(in, &size);
	if (size == UNKNOWN && perfdata_is_pipe_mode(bytes, (size_t)have))
		return perfdata_read_live(r, in, err);
	return load(r, in, err) ? -1 : perfdata_read_file(r, err);
}

static int read_member(struct capture_reader *r, const struct archive_scan_capture *capture,
		       struct input **in, struct error *err)
{
	struct store member = { 0 };

	if (capture->snapshot)
		return snapshot_read(r, capture->path, err);
	if (tree_open_member(r->tree, capture->path, &member))
		return error_set(err, "a later member of the archive has replaced it");
	if (!capture->packed) {
		r->file = member;
		return perfdata_read_file(r, err);
	}
	*in = store_to_input(&member, r->info.path, err);
	return *in ? read_input(r, *in, err) : -1;
}

static void read_members(struct run *run, const char *archive, struct tree *tree,
			 const struct archive_scan *scan, const char *damage)
{
	VEC_EACH(capture, &scan->captures) {
		bool alone = scan->captures.len == 1;
		char *path = alone ? xstrdup(archive) : xasprintf("%s/%s", archive, capture->name);
		struct capture_reader r = start(run, path);
		struct input *in = NULL;
		struct error err;

		if (!alone && !run->several)
			r.info.name = capture->name;
		r.tree = tree;
		archive_scan_accompany(scan, capture, &r);
		/* What is missing may be code that any of them needs, but once is enough. */
		if (damage && capture == scan->captures.at + scan->captures.len - 1)
			capture_reader_cut(&r, UNKNOWN, damage);
		finish(run, &r, read_member(&r, capture, &in, &err), &err);
		input_close(in);
		free(path);
		if (run->options->kind_only)
			break;
	}
}

static void read_archive(struct run *run, struct input *in, const uint8_t *bytes, size_t len)
{
	const char *otherwise = sniff_explain(bytes, len);
	struct capture_reader r = start(run, input_name(in));
	struct archive_scan scan = { 0 };
	struct tree tree = { .spool.expansion = input_expansion(in) };
	struct error err, damage;
	enum archive_result result = archive_unpack(&tree, "", in, &damage);

	if (result == ARCHIVE_FAILED) {
		finish(run, &r, -1, &damage);
	} else if (archive_scan_list(&scan, &tree, &err)) {
		finish(run, &r, -1, &err);
	} else if (scan.captures.len) {
		read_members(run, input_name(in), &tree, &scan, result ? damage.text : NULL);
	} else if (result && (tree.members.len || !strstr(damage.text, "Unrecognized"))) {
		capture_reader_cut(&r, UNKNOWN, damage.text);
		finish(run, &r, 0, &err);
	} else {
		not_a_capture(
			&r,
			result ? otherwise
			       : "The archive holds no perf.data and no snapshot.ini. If it "
				 "holds binaries, as the output of perf archive does, give it "
				 "to the decoder with --symdir.",
			&err);
		finish(run, &r, -1, &err);
	}
	archive_scan_free(&scan);
	tree_free(&tree);
}

/* `perf record --kcore` writes a folder, which holds the capture as `data`. */
static int read_kcore_folder(struct capture_reader *r, const char *name, struct input **in,
			     struct error *err)
{
	static const char *const kernel[] = { "kcore_dir/kcore", "kcore_dir/kallsyms",
					      "kcore_dir/modules" };
	struct store file = { 0 };

	if (tree_open(r->tree, name, &file, err))
		return -1;
	for (size_t i = 0; i < COUNT_OF(kernel); i++)
		if (tree_has(r->tree, kernel[i]))
			VEC_PUSH(&r->companions, (struct companion){ kernel[i], kernel[i] });
	*in = input_from_fd(file.fd, r->info.path);
	input_limit_expansion(*in, NULL);
	input_show_progress(*in);
	return read_input(r, *in, err);
}

/* `entry` is the file in it that was named, or NULL. */
static void read_folder(struct run *run, const char *path, const char *folder, const char *entry)
{
	static const char *const entries[] = { "snapshot.ini", "Snapshot.ini", "SNAPSHOT.INI",
					       "data.zst", "data" };
	struct capture_reader r = start(run, path);
	struct tree tree = { 0 };
	struct input *in = NULL;
	struct error err;
	int status = tree_of_folder(&tree, folder, &err);

	r.tree = &tree;
	for (size_t i = 0; i < COUNT_OF(entries) && !entry && !status; i++)
		if (tree_has(&tree, entries[i]))
			entry = entries[i];
	if (!status && !entry)
		status = not_a_capture(
			&r,
			"This folder holds neither the snapshot.ini of a snapshot nor "
			"the data of perf record --kcore.",
			&err);
	else if (!status)
		status = ini_same(entry, "snapshot.ini") ? snapshot_read(&r, entry, &err)
							 : read_kcore_folder(&r, entry, &in, &err);
	finish(run, &r, status, &err);
	input_close(in);
	tree_free(&tree);
}

/* Returns false if the path is neither a folder nor the file that stands for its folder. */
static bool try_folder(struct run *run, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	struct stat st;

	if (stat(path, &st))
		return false;
	if (S_ISDIR(st.st_mode)) {
		read_folder(run, path, path, NULL);
		return true;
	}
	char *folder = xasprintf("%.*s.", (int)(name - path), path);
	char *kcore = xasprintf("%s/kcore_dir", folder);
	bool stands_for_it = S_ISREG(st.st_mode) && (ini_same(name, "snapshot.ini") ||
						     (streq(name, "data") && !access(kcore, F_OK)));

	if (stands_for_it)
		read_folder(run, path, folder, name);
	free(kcore);
	free(folder);
	return stands_for_it;
}

static void read_path(struct run *run, const char *path)
{
	bool standard = !path || streq(path, "-");
	struct capture_reader r = start(run, standard ? "standard input" : path);
	const uint8_t *bytes;
	struct error err;

	if (!standard && !run->options->raw && try_folder(run, path))
		return;
	struct input *in = input_open(path, &err);

	if (in)
		input_limit_expansion(in, NULL);
	ssize_t have = in ? peek_start(in, &bytes, &err) : -1;

	if (have >= 0)
		input_show_progress(in);
	if (have >= 0 && !run->options->raw && !perfdata_has_magic(bytes, (size_t)have) &&
	    sniff_is_archive(bytes, (size_t)have))
		read_archive(run, in, bytes, (size_t)have);
	else
		finish(run, &r, have < 0 ? -1 : read_input(&r, in, &err), &err);
	input_close(in);
}

int capture_read(char **files, const struct capture_options *options,
		 const struct capture_handler *handler, void *arg, struct error *err)
{
	struct run run = { options, handler, arg,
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
