#include "export/pack.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/capture.h"
#include "files/tar_writer.h"
#include "files/tree.h"
#include "image/symbols/program_files.h"
#include "table/row_groups.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };

struct pack {
	struct programs *programs;
	struct tar_writer *tar;
	struct keyset members, sources, missing;
	struct buf packed_lines, missing_lines;

	/* Of the current section. */
	struct keyset seen; /* programs */
	struct keyset strings;
	struct traced_kernel kernel;
};

struct pack *pack_new(struct programs *programs, int fd, const char *name)
{
	struct pack *p = xmalloc(sizeof(*p));

	*p = (struct pack){ programs, .tar = tar_writer_new(fd, name) };
	return p;
}

void pack_end_section(struct pack *p)
{
	keyset_free(&p->seen);
	keyset_free(&p->strings);
	p->kernel = (struct traced_kernel){ 0 };
}

void pack_free(struct pack *p)
{
	pack_end_section(p);
	tar_writer_free(p->tar);
	keyset_free(&p->members);
	keyset_free(&p->sources);
	keyset_free(&p->missing);
	buf_free(&p->packed_lines);
	buf_free(&p->missing_lines);
	free(p);
}

static void add_line(struct buf *list, const char *word, const char *what, const char *detail)
{
	buf_printf(list, "%-8s ", word);
	text_add_printable(list, what, strlen(what));
	buf_puts(list, "  (");
	text_add_printable(list, detail, strlen(detail));
	buf_puts(list, ")\n");
}

/* A name for a member or a folder. One that is taken goes into a numbered folder. */
static const char *new_name(struct pack *p, const char *folder, const char *path)
{
	char *inside = tree_join("", path);
	uint32_t number = 0;

	for (bool added = false; !added;) {
		const char *rest = inside && *inside ? inside : "file";
		char *name = number ? xasprintf("%s%zu/%s", folder,
						keyset_count(&p->members) + number, rest)
				    : xasprintf("%s%s", folder, rest);

		number++;
		keyset_add(&p->members, name, strlen(name), &added);
		free(name);
	}
	free(inside);
	return keyset_key(&p->members, (uint32_t)keyset_count(&p->members) - 1);
}

static int add_host_file(struct pack *p, const char *path, const char *name, struct error *err)
{
	char block[BLOCK_BYTES];
	struct store file = { .owned = true };
	int status = 0;

	if ((file.fd = file_open_regular(path, &file.size)) < 0)
		return errno == EINVAL
			       ? error_set(err,
					   "%s is no regular file: save the capture in one first",
					   path)
			       : error_errno(err, "%s", path);
	tar_writer_start(p->tar, name, file.size);
	for (uint64_t done = 0; done < file.size && !status; done += BLOCK_BYTES) {
		size_t len = MIN(file.size - done, BLOCK_BYTES);

		status = store_read(&file, done, block, len, err) ? error_prefix(err, "%s", path)
								  : 0;
		tar_writer_add(p->tar, block, len);
	}
	store_close(&file);
	add_line(&p->packed_lines, "capture", name, path);
	return status;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A link counts only if it stays inside, as when the capture is read. */
static bool is_own_file(const FTSENT *entry, const char *folder)
{
	char *real = entry->fts_info == FTS_SL ? realpath(entry->fts_path, NULL) : NULL;
	struct stat st;
	bool inside = real && starts_with(real, folder) && real[strlen(folder)] == '/' &&
		      !stat(real, &st) && S_ISREG(st.st_mode);

	free(real);
	return entry->fts_info == FTS_F || inside;
}

static int add_folder(struct pack *p, char *folder, struct error *err)
{
	const char *top = new_name(p, "", path_base(folder));
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
	int status = walk ? 0 : error_errno(err, "%s", folder);

	for (FTSENT *entry; !status && (entry = fts_read(walk));) {
		char *name = xasprintf("%s%s", top, entry->fts_path + strlen(folder));

		if ((errno = entry->fts_errno))
			status = error_errno(err, "%s", entry->fts_path);
		else if (is_own_file(entry, folder))
			status = add_host_file(p, entry->fts_path, name, err);
		free(name);
	}
	if (walk)
		fts_close(walk);
	return status;
}

int pack_add_capture(struct pack *p, const char *path, struct error *err)
{
	char *folder = capture_folder_of(path);
	struct stat st;

	if (!folder && !stat(path, &st) && S_ISDIR(st.st_mode))
		return error_set(err, "%s is not one capture: name those in it, as in %s/*.data",
				 path, path);
	int status = folder ? add_folder(p, folder, err)
			    : add_host_file(p, path, new_name(p, "", path_base(path)), err);

	free(folder);
	return status;
}

static void add_file(void *arg, const struct program_file *file)
{
	struct pack *p = arg;
	const uint64_t source[] = { (uintptr_t)file->blob,
				    file->blob ? hash_bytes(file->path, strlen(file->path))
					       : hash_bytes(file->bytes, file->size) };
	char block[BLOCK_BYTES];
	bool is_new;

	keyset_add(&p->sources, source, sizeof(source), &is_new);
	if (!is_new)
		return;
	/* A kcore is taken only from beside its capture. */
	const char *name = new_name(p, streq(file->role, "kcore") ? "" : "root/", file->path);

	tar_writer_start(p->tar, name, file->size);
	if (!file->blob)
		tar_writer_add(p->tar, file->bytes, file->size);
	/* A file that cannot be read to its end fails the run, through programs_status. */
	for (uint64_t done = 0, len;
	     file->blob && (len = blob_read(file->blobs, file->blob, done, block, sizeof(block)));
	     done += len)
		tar_writer_add(p->tar, block, len);
	add_line(&p->packed_lines, file->role, name, file->from);
}

static void note_missing(struct pack *p, const struct program_info *info, bool has_names)
{
	char *detail = xasprintf(
		"%s%s%s%s", info->problem, has_names ? ", but its names are known" : "",
		info->build_id ? "; build ID " : "", info->build_id ? info->build_id : "");
	size_t start = p->missing_lines.len;
	bool is_new;

	add_line(&p->missing_lines, "missing", info->dso, detail);
	keyset_add(&p->missing, p->missing_lines.at + start, p->missing_lines.len - start, &is_new);
	if (!is_new)
		p->missing_lines.len = start;
	free(detail);
}

enum need { NEEDS_CODE, NEEDS_NAMES, NEEDS_NOTHING };

static void add_programs(struct pack *p, struct table *t, const char *const names[3],
			 enum need need)
{
	struct field *fields[] = { table_field(t, names[0]), table_field(t, names[1]),
				   table_field(t, names[2]), table_field(t, "pid") };
	struct row_groups groups = table_row_groups(t, fields, COUNT_OF(fields));

	for (uint32_t k = 0; fields[0] && k < groups.count; k++) {
		const char *text[3];
		bool is_new;

		for (size_t i = 0; i < COUNT_OF(text); i++)
			text[i] =
				value_to_string(row_group_get(t, &groups, fields[i], k), &t->arena);
		if (!text[0])
			continue;
		struct program *program =
			programs_open(p->programs, text[0], text[1], text[2],
				      value_to_id(row_group_get(t, &groups, fields[3], k)));
		const uintptr_t key[] = { (uintptr_t)program, need };

		keyset_add(&p->seen, key, sizeof(key), &is_new);
		if (!is_new)
			continue;
		const struct program_info *info = program_info(program);
		bool has_names = program_each_file(program, &p->kernel, add_file, p);

		if (info->problem && need != NEEDS_NOTHING &&
		    (!has_names || (need == NEEDS_CODE && !streq(info->dso, "[vdso]"))))
			note_missing(p, info, has_names);
	}
}

static void learn_kernel(struct pack *p, struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++) {
		const char *dso = table_get_string(t, "dso", row);

		if (dso && starts_with(dso, "[kernel.kallsyms]"))
			p->kernel.build_id =
				keyset_intern(&p->strings, table_get_string(t, "build_id", row));
	}
}

void pack_add_rows(struct pack *p, struct table *t)
{
	static const char *const code[] = { "dso", "build_id", "image" };
	static const char *const data[] = { "data_dso", "data_build_id", "data_image" };

	if (streq(t->type, "capture")) {
		pack_end_section(p);
		p->kernel.release = keyset_intern(&p->strings, table_get_string(t, "kernel", 0));
		p->kernel.arch = keyset_intern(&p->strings, table_get_string(t, "arch", 0));
	} else if (streq(t->type, "map")) {
		learn_kernel(p, t);
	} else if (!type_is_context(t->type)) {
		add_programs(p, t, code, streq(t->type, "spe") ? NEEDS_NAMES : NEEDS_CODE);
		/* Most data lies in no file at all. */
		add_programs(p, t, data, NEEDS_NOTHING);
	}
}

int pack_finish(struct pack *p, struct buf *list, struct error *err)
{
	buf_add(list, p->packed_lines.at, p->packed_lines.len);
	buf_add(list, p->missing_lines.at, p->missing_lines.len);
	return tar_writer_finish(p->tar, err);
}
