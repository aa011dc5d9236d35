/*
 * libarchive, loaded at first need. Linking it, and all that it needs in turn, would add
 * milliseconds to every run of a tool, and few runs meet an archive.
 */
#ifndef FILES_LIBARCHIVE_H
#define FILES_LIBARCHIVE_H
#include "base/error.h"

#include <archive.h>
#include <archive_entry.h>

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
	X(read_new) X(read_free) X(read_open) X(read_open_fd) X(read_next_header) X(read_data) \
	X(read_support_format_tar) X(read_support_format_zip) X(read_support_format_raw) \
	X(read_support_filter_gzip) X(read_support_filter_xz) X(read_support_filter_bzip2) \
	X(read_support_filter_zstd) X(filter_count) X(error_string) \
	X(format) X(filter_bytes) X(read_header_position) \
	X(entry_pathname) X(entry_filetype) X(entry_hardlink) X(entry_symlink)
/* clang-format on */

/* archive_read_new is `read_new`, and so on. */
struct libarchive {
#define LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *(name);
	LIBARCHIVE_FUNCTIONS(LIBARCHIVE_MEMBER)
};

/* NULL if the library is not installed. Any thread may call it, any number of times. */
const struct libarchive *libarchive_load(struct error *err);
#endif
