/* Puts finished profiles in one file, or in a folder with a file for each binary. */
#include "export/profiles_internal.h"

#include "base/path.h"
#include "base/text.h"
#include "capture/output_guard.h"
#include "files/output_file.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

enum { NAME_BYTES = 100 };

bool profiles_go_to_folder(const struct profile_request *r)
{
	struct stat st;

	return r->output && !streq(r->output, "-") &&
	       (path_ends_with(r->output, "/") || (!stat(r->output, &st) && S_ISDIR(st.st_mode)));
}

/* The last part of a recorded path, in characters that mean nothing to a shell or the kernel. */
static char *plain_name(const char *dso)
{
	const char *last = path_base(dso);
	char *name = *last ? xmemdup(last, strnlen(last, NAME_BYTES)) : xstrdup("_");

	for (char *c = name; *c; c++)
		if (!isalnum((uint8_t)*c) && (c == name || !strchr("._+-", *c)))
			*c = '_';
	return name;
}

/* Numbers the distinct names. Case is ignored, as some file systems ignore it. */
static uint32_t name_number(struct keyset *names, const char *dso)
{
	char *name = plain_name(dso);

	for (char *c = name; *c; c++)
		*c = (char)tolower((uint8_t)*c);
	uint32_t number = keyset_add(names, name, strlen(name), NULL);

	free(name);
	return number;
}

/* Binaries that share a name get @1, @2 and so on. No plain name has an @. */
static struct output_content *name_files(const struct profile_request *r,
					 const struct profile_text *made, size_t count)
{
	struct output_content *files = xcalloc(count, sizeof(*files));
	size_t *uses = xcalloc(count, sizeof(*uses)), *used = xcalloc(count, sizeof(*used));
	struct keyset names = { 0 };

	for (size_t i = 0; i < count; i++)
		uses[name_number(&names, made[i].binary->dso)]++;
	for (size_t i = 0; i < count; i++) {
		uint32_t number = name_number(&names, made[i].binary->dso);
		char *name = plain_name(made[i].binary->dso);
		struct buf path = { 0 };

		buf_printf(&path, "%s%s%s", r->output, path_ends_with(r->output, "/") ? "" : "/",
			   name);
		if (uses[number] > 1)
			buf_printf(&path, "@%zu", ++used[number]);
		buf_printf(&path, ".%s", r->format->suffix);
		files[i] = (struct output_content){ buf_string(&path), made[i].text.at,
						    made[i].text.len };
		free(name);
	}
	keyset_free(&names);
	free(uses);
	free(used);
	return files;
}

static void list_file(struct buf *list, const char *path, const struct profile_binary *b)
{
	const char *columns[] = { path, b->dso, b->build_id ? b->build_id : "-" };

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		text_add_printable(list, columns[i], strlen(columns[i]));
		buf_putc(list, i + 1 < COUNT_OF(columns) ? '\t' : '\n');
	}
}

static int write_folder(const struct profile_request *r, const struct profile_texts *texts,
			struct buf *list, struct error *err)
{
	if (mkdir(r->output, 0777) && errno != EEXIST)
		return error_errno(err, "cannot make the folder %s", r->output);
	size_t count = texts->made.len;
	struct output_content *files = name_files(r, texts->made.at, count);
	int status = 0;

	for (size_t i = 0; i < count && !status; i++)
		status = output_guard(files[i].path, r->inputs, err);
	if (!status)
		status = output_file_write_all(files, count, err);
	for (size_t i = 0; i < count; i++) {
		list_file(list, files[i].path, texts->made.at[i].binary);
		free((char *)files[i].path);
	}
	free(files);
	return status;
}

int profiles_write(const struct profile_request *r, const struct profile_texts *texts,
		   struct buf *list, struct error *err)
{
	struct output_file *file;

	if (profiles_go_to_folder(r))
		return write_folder(r, texts, list, err);
	if (output_guard(r->output, r->inputs, err) || !(file = output_file_open(r->output, err)))
		return -1;
	VEC_EACH(made, &texts->made)
		if (output_file_write(file, made->text.at, made->text.len, err)) {
			output_file_abandon(file);
			return -1;
		}
	return output_file_commit(file, err);
}
