#include "files/file_log.h"

#include "base/buf.h"
#include "base/file.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

char *file_log_path_stamp(const char *path)
{
	struct stat st;

	if (stat(path, &st) || access(path, R_OK))
		return xstrdup("absent");
	char *real = S_ISREG(st.st_mode) ? NULL : realpath(path, NULL);

	/* A program can set the time of modification, but not that of the last change. */
	return real ? real
		    : xasprintf("%ju %jd %jd.%ld %jd.%ld", (uintmax_t)st.st_ino,
				(intmax_t)st.st_size, (intmax_t)st.st_mtime, st.st_mtim.tv_nsec,
				(intmax_t)st.st_ctime, st.st_ctim.tv_nsec);
}

char *file_log_pattern_stamp(const char *pattern)
{
	glob_t matches = { 0 };
	struct buf names = { 0 };

	glob(pattern, 0, NULL, &matches);
	for (size_t i = 0; i < matches.gl_pathc; i++)
		buf_printf(&names, "%s\n", matches.gl_pathv[i]);
	globfree(&matches);
	buf_putc(&names, '\0');
	return names.at;
}

static void log_entry(const char *kind, const char *path, char *(*stamp_of)(const char *))
{
	const char *fd = getenv(FILE_LOG_VARIABLE);
	struct buf entry = { 0 };

	if (!fd)
		return;
	char *stamp = stamp_of(path);

	/* One write, as the stages of a job share the descriptor. */
	buf_printf(&entry, "%s%c%s%c%s%c", kind, '\0', path, '\0', stamp, '\0');
	file_write((int)strtol(fd, NULL, 10), entry.at, entry.len);
	buf_free(&entry);
	free(stamp);
}

void file_log_path(const char *path)
{
	log_entry("file", path, file_log_path_stamp);
}

void file_log_pattern(const char *pattern)
{
	log_entry("pattern", pattern, file_log_pattern_stamp);
}

void file_log_folder(const char *folder)
{
	struct buf pattern = { 0 };

	for (; *folder; folder++)
		buf_printf(&pattern, "%s%c", strchr("\\*?[", *folder) ? "\\" : "", *folder);
	buf_puts(&pattern, "/*");
	file_log_pattern(buf_string(&pattern));
	buf_free(&pattern);
}
