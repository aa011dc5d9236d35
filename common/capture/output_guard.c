#include "capture/output_guard.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/path.h"
#include "files/gzip_writer.h"

#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 1 << 16 };

/* A terminal or /dev/null may well be both input and output. */
static bool can_be_harmed(const char *path, struct stat *st)
{
	return path && !streq(path, "-") && !stat(path, st) &&
	       (S_ISREG(st->st_mode) || S_ISFIFO(st->st_mode) || S_ISBLK(st->st_mode));
}

static int stat_input(const char *input, struct stat *st)
{
	const char *at = strrchr(input, '@');

	if (streq(input, "-"))
		return fstat(STDIN_FILENO, st);
	if (!stat(input, st))
		return 0;
	char *file = at ? xmemdup(input, (size_t)(at - input)) : NULL;
	int status = file ? stat(file, st) : -1;

	free(file);
	return status;
}

int output_guard_input(const char *path, const char *input, struct error *err)
{
	struct stat out, in;

	if (can_be_harmed(path, &out) && !stat_input(input, &in) && in.st_dev == out.st_dev &&
	    in.st_ino == out.st_ino)
		return error_set(err, "will not write to %s: it is an input", path);
	return 0;
}

/* A name in a result may hold an odd control character, but never a NUL. */
static bool is_text(const char *bytes, size_t len)
{
	size_t controls = 0;

	for (size_t i = 0; i < len; i++)
		controls += (uint8_t)bytes[i] < ' ' && !strchr("\t\n\r\033", bytes[i]);
	return !memchr(bytes, '\0', len) && controls <= len / 32;
}

static bool is_snapshot_ini(const char *text)
{
	static const char *const sections[] = { "[snapshot]", "[device]", "[trace_buffers]" };

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		const char *found = strcasestr(text, sections[i]);

		if (found && strchr(" \t\r\n", found[strlen(sections[i])]) &&
		    !memchr(text, '{', (size_t)(found - text)))
			return true;
	}
	return false;
}

/* The files of a snapshot or of `perf record --kcore` that their bytes may not give away. */
static bool is_in_capture_folder(const char *path)
{
	static const struct {
		const char *ending, *neighbour;
	} parts[] = {
		{ ".ini", "snapshot.ini" }, { ".bin", "snapshot.ini" }, { "/data", "kcore_dir" },
		{ "/kallsyms", "kcore" },   { "/modules", "kcore" },
	};
	char *real = realpath(path, NULL);
	bool found = false;

	for (size_t i = 0; real && !found && i < COUNT_OF(parts); i++) {
		size_t len = strlen(real), ending = strlen(parts[i].ending);
		char *neighbour =
			xasprintf("%.*s%s", path_folder_len(real), real, parts[i].neighbour);

		found = len >= ending && !strcasecmp(real + len - ending, parts[i].ending) &&
			!access(neighbour, F_OK);
		free(neighbour);
	}
	free(real);
	return found;
}

/* Why a regular file must stay, or NULL. */
static const char *reason_to_keep(const char *path)
{
	char head[HEAD_BYTES + 1];
	int fd = file_open_regular(path, NULL);
	ssize_t len = fd < 0 ? -1 : file_read_at(fd, head, HEAD_BYTES, 0);

	if (fd >= 0)
		close(fd);
	if (len < 0)
		return "it cannot be read, and may be a capture";
	head[len] = '\0';
	if (starts_with(head, "PERFILE2"))
		return "it is a capture";
	if (is_in_capture_folder(path))
		return "it is part of a capture";
	if (gzip_writer_probe(head, (size_t)len))
		return NULL;
	if (!is_text(head, (size_t)len))
		return "it is not text, and may be a capture; if it is none, remove it first";
	return is_snapshot_ini(head) ? "it is part of a capture" : NULL;
}

int output_guard(const char *path, char *const *inputs, struct error *err)
{
	struct stat st;

	if (!can_be_harmed(path, &st))
		return 0;
	if (!*inputs && output_guard_input(path, "-", err))
		return -1;
	for (; *inputs; inputs++)
		if (output_guard_input(path, *inputs, err))
			return -1;
	const char *reason = S_ISREG(st.st_mode) && st.st_size ? reason_to_keep(path) : NULL;

	return reason ? error_set(err, "will not write to %s: %s", path, reason) : 0;
}
