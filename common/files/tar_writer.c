#include "files/tar_writer.h"

#include "base/file.h"
#include "base/mem.h"

#include <archive.h>
#include <archive_entry.h>
#include <time.h>

struct tar_writer {
	struct archive *archive;
	int fd;
	const char *name;
	bool failed;
	struct error failure;
};

static void check(struct tar_writer *w, la_ssize_t status)
{
	if (status < ARCHIVE_WARN && !w->failed)
		w->failed = error_set(&w->failure, "cannot write to %s: %s", w->name,
				      archive_error_string(w->archive));
}

static la_ssize_t send_bytes(struct archive *archive, void *arg, const void *bytes, size_t len)
{
	struct tar_writer *w = arg;

	(void)archive;
	if (!w->failed && file_write(w->fd, bytes, len))
		w->failed = error_errno(&w->failure, "cannot write to %s", w->name);
	return (la_ssize_t)len;
}

struct tar_writer *tar_writer_new(int fd, const char *name)
{
	struct tar_writer *w = xmalloc(sizeof(*w));

	*w = (struct tar_writer){ archive_write_new(), fd, .name = name };
	if (!w->archive)
		out_of_memory();
	check(w, archive_write_add_filter_zstd(w->archive));
	/* GNU's form takes long names as the bytes that they are, in any locale. */
	check(w, archive_write_set_format_gnutar(w->archive));
	check(w, archive_write_set_bytes_in_last_block(w->archive, 1));
	check(w, archive_write_open(w->archive, w, NULL, send_bytes, NULL));
	return w;
}

void tar_writer_start(struct tar_writer *w, const char *path, uint64_t size)
{
	struct archive_entry *entry = archive_entry_new();

	if (!entry)
		out_of_memory();
	archive_entry_copy_pathname(entry, path);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, (la_int64_t)size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	check(w, archive_write_header(w->archive, entry));
	archive_entry_free(entry);
}

void tar_writer_add(struct tar_writer *w, const void *bytes, size_t len)
{
	if (!w->failed)
		check(w, archive_write_data(w->archive, bytes, len));
}

int tar_writer_finish(struct tar_writer *w, struct error *err)
{
	check(w, archive_write_close(w->archive));
	if (w->failed)
		*err = w->failure;
	return w->failed ? -1 : 0;
}

void tar_writer_free(struct tar_writer *w)
{
	w->failed = true;
	archive_write_free(w->archive);
	free(w);
}
