#include "export/profile_files.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = 100 };

struct pending {
	char *path, *temporary;
	const struct buf *text;
};

bool output_is_folder(const char *path)
{
	struct stat st;

	return path && !streq(path, "-") &&
	       (path[strlen(path) - 1] == '/' || (!stat(path, &st) && S_ISDIR(st.st_mode)));
}

static int write_temporary(struct pending *p, mode_t mode, struct error *err)
{
	const char *slash = strrchr(p->path, '/');
	char *name = xasprintf("%.*s.trace-prof.XXXXXX", slash ? (int)(slash + 1 - p->path) : 0,
			       p->path);
	int fd = mkstemp(name);

	if (fd < 0) {
		error_errno(err, "cannot write %s", p->path);
		free(name);
		return -1;
	}
	p->temporary = name;
	if (fchmod(fd, mode) || file_write(fd, p->text->at, p->text->len)) {
		error_errno(err, "cannot write %s", p->path);
		close(fd);
		return -1;
	}
	return close(fd) ? error_errno(err, "cannot write %s", p->path) : 0;
}

/* Signals wait meanwhile, so none leaves a temporary file, or some profiles new and some old. */
static int commit(struct pending *files, size_t count, struct error *err)
{
	sigset_t all, before;
	mode_t mask = umask(0);
	int status = 0;

	umask(mask);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	for (size_t i = 0; i < count && !status; i++)
		status = write_temporary(&files[i], 0666 & ~mask, err);
	for (struct pending *p = files; p < files + count; p++) {
		if (!status && rename(p->temporary, p->path))
			status = error_errno(err, "cannot write %s", p->path);
		if (status && p->temporary)
			unlink(p->temporary);
		free(p->temporary);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return status;
}

static int write_to(int fd, const char *name, const struct buf *text, struct error *err)
{
	if (fd < 0 || file_write(fd, text->at, text->len))
		return error_errno(err, "cannot write to %s", name);
	return 0;
}

int output_to_file(const char *path, const struct buf *text, struct error *err)
{
	struct stat st;
	int status;

	if (!path || streq(path, "-"))
		return write_to(STDOUT_FILENO, "standard output", text, err);
	if (!stat(path, &st) && !S_ISREG(st.st_mode)) {
		int fd = open(path, O_WRONLY | O_CLOEXEC);

		status = write_to(fd, path, text, err);
		if (fd >= 0)
			close(fd);
		return status;
	}
	/* A link that the user named stays a link. */
	struct pending file = { .path = realpath(path, NULL), .text = text };

	if (!file.path)
		file.path = xstrdup(path);
	status = commit(&file, 1, err);
	free(file.path);
	return status;
}

/* The last part of a recorded path, in characters that mean nothing to a shell or the kernel. */
static char *plain_name(const char *dso)
{
	const char *slash = strrchr(dso, '/'), *last = slash ? slash + 1 : dso;
	char *name = *last ? xmemdup(last, strnlen(last, NAME_BYTES)) : xstrdup("_");

	for (char *c = name; *c; c++)
		if (!isalnum((uint8_t)*c) && (c == name || !strchr("._+-", *c)))
			*c = '_';
	return name;
}

/* Without regard to case, as some file systems have none. */
static uint32_t name_number(struct keyset *names, const char *dso)
{
	char *name = plain_name(dso);

	for (char *c = name; *c; c++)
		*c = (char)tolower((uint8_t)*c);
	uint32_t number = keyset_add(names, name, strlen(name), NULL);

	free(name);
	return number;
}

/* Binaries with one name are numbered, after a character that no plain name has. */
static void name_files(struct pending *files, const char *folder, const char *suffix,
		       const struct output *outputs, size_t count)
{
	size_t *uses = xcalloc(count, sizeof(*uses)), *used = xcalloc(count, sizeof(*used));
	struct keyset names = { 0 };

	for (size_t i = 0; i < count; i++)
		uses[name_number(&names, outputs[i].dso)]++;
	for (size_t i = 0; i < count; i++) {
		uint32_t number = name_number(&names, outputs[i].dso);
		char *name = plain_name(outputs[i].dso);
		struct buf path = { 0 };

		buf_printf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
			   name);
		if (uses[number] > 1)
			buf_printf(&path, "@%zu", ++used[number]);
		buf_printf(&path, ".%s%c", suffix, '\0');
		files[i] = (struct pending){ .path = path.at, .text = &outputs[i].text };
		free(name);
	}
	keyset_free(&names);
	free(uses);
	free(used);
}

static void list_file(struct buf *list, const char *path, const struct output *output)
{
	const char *columns[] = { path, output->dso, output->build_id ? output->build_id : "-" };

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		text_add_printable(list, columns[i], strlen(columns[i]));
		buf_putc(list, i + 1 < COUNT_OF(columns) ? '\t' : '\n');
	}
}

int output_to_folder(const char *folder, const char *suffix, const struct output *outputs,
		     size_t count, struct error *err)
{
	if (mkdir(folder, 0777) && errno != EEXIST)
		return error_errno(err, "cannot make the folder %s", folder);
	struct pending *files = xcalloc(count, sizeof(*files));
	struct buf list = { 0 };

	name_files(files, folder, suffix, outputs, count);
	int status = commit(files, count, err);

	for (size_t i = 0; i < count; i++) {
		list_file(&list, files[i].path, &outputs[i]);
		free(files[i].path);
	}
	if (!status)
		status = output_to_file(NULL, &list, err);
	buf_free(&list);
	free(files);
	return status;
}
