#include "files/decompress.h"

#include "base/mem.h"
#include "files/zstd_stream.h"

#include <archive.h>
#include <errno.h>

/* A file can be made to hold itself. */
enum { LAYERS_MAX = 16, MAGIC_BYTES = 6 };

const char *const decompress_suffixes[] = { ".zst", ".gz", ".xz", ".bz2", ".lz4", NULL };

static const struct compressor {
	const char *name, *magic;
	int (*enable)(struct archive *archive);
} compressors[] = {
	{ "gzip", "\x1f\x8b\x08", archive_read_support_filter_gzip },
	{ "xz", "\3757zXZ", archive_read_support_filter_xz },
	{ "bzip2", "BZh", archive_read_support_filter_bzip2 },
	{ "lz4", "\x04\x22\x4d\x18", archive_read_support_filter_lz4 },
	{ "lz4", "\x02\x21\x4c\x18", archive_read_support_filter_lz4 },
};

struct decompressor {
	struct input_layer layer;
	const struct compressor
		*compressor; /* NULL passes the bytes on, for the input's own zstd */
	struct archive *archive;
	struct cursor block; /* made, and not yet read */
	struct error *err;
	bool read_failed, ended;
};

size_t decompress_plain_len(const char *name)
{
	size_t len = strlen(name);

	for (const char *const *suffix = decompress_suffixes; *suffix;) {
		size_t n = strlen(*suffix);
		bool ends = len > n && !memcmp(name + len - n, *suffix, n);

		len -= ends ? n : 0;
		suffix = ends ? decompress_suffixes : suffix + 1;
	}
	return len;
}

static la_ssize_t feed(struct archive *archive, void *arg, const void **bytes)
{
	struct decompressor *d = arg;
	ssize_t n = input_peek(d->layer.packed, 1, (const uint8_t **)bytes, d->err);

	(void)archive;
	d->read_failed |= n < 0;
	input_skip(d->layer.packed, (size_t)MAX(n, 0));
	return n;
}

static int open_archive(struct decompressor *d)
{
	struct archive_entry *entry;

	if (!(d->archive = archive_read_new()))
		out_of_memory();
	d->compressor->enable(d->archive);
	archive_read_support_format_raw(d->archive);
	archive_read_support_format_empty(d->archive);
	int status = archive_read_open(d->archive, d, NULL, feed, NULL);

	if (status == ARCHIVE_OK && archive_filter_count(d->archive) == 1)
		return ARCHIVE_FATAL;
	return status ? status : archive_read_next_header(d->archive, &entry);
}

static void next_block(struct decompressor *d)
{
	const void *bytes = NULL;
	size_t len = 0;
	la_int64_t offset;

	if (!d->compressor) {
		la_ssize_t n = feed(NULL, d, &bytes);

		d->block = cursor_over(bytes, (size_t)MAX(n, 0));
		d->ended = n <= 0;
		return;
	}
	errno = 0;
	int status = d->archive ? ARCHIVE_OK : open_archive(d);

	status = status ? status : archive_read_data_block(d->archive, &bytes, &len, &offset);
	d->block = cursor_over(bytes, status ? 0 : len);
	d->ended = status != ARCHIVE_OK;
	/* Not every filter gives this cause a code. */
	if (status < 0 && (errno == ENOMEM || archive_errno(d->archive) == ENOMEM))
		out_of_memory();
	if (status < 0 && !d->read_failed)
		d->layer.damage =
			xasprintf("the %s data is cut short or damaged before byte %" PRIu64,
				  d->compressor->name, input_offset(d->layer.packed));
}

static ssize_t read_layer(struct input_layer *layer, void *to, size_t room, struct error *err)
{
	struct decompressor *d = (struct decompressor *)layer;

	d->err = err;
	while (!d->block.left && !d->ended)
		next_block(d);
	room = MIN(room, d->block.left);
	if (d->read_failed || expansion_add(input_expansion(layer->packed), room, err))
		return -1;
	if (room)
		memcpy(to, cursor_take(&d->block, room), room);
	return (ssize_t)room;
}

static void close_layer(struct input_layer *layer)
{
	archive_read_free(((struct decompressor *)layer)->archive);
	free(layer);
}

bool decompress_may_start(const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < COUNT_OF(compressors); i++)
		if (!memcmp(bytes, compressors[i].magic, MIN(len, strlen(compressors[i].magic))))
			return true;
	return false;
}

int decompress_input(struct input *in, struct error *err)
{
	for (int layers = 0; layers < LAYERS_MAX; layers++) {
		const struct compressor *found = NULL;
		const uint8_t *bytes;
		ssize_t len = input_peek(in, MAGIC_BYTES, &bytes, err);

		if (len < 0)
			return -1;
		for (size_t i = 0; i < COUNT_OF(compressors); i++)
			if (input_has_magic(bytes, (size_t)len, compressors[i].magic))
				found = &compressors[i];
		if (!found && !zstd_stream_probe(bytes, (size_t)len))
			return 0;
		struct decompressor *d = xmalloc(sizeof(*d));

		*d = (struct decompressor){ { read_layer, close_layer, NULL, NULL },
					    .compressor = found };
		input_add_layer(in, &d->layer);
	}
	return error_set(err, "it is compressed %d times over, which is the limit", LAYERS_MAX);
}

int decompress_store(struct store *file, const char *name, struct error *err)
{
	struct input *in = input_from_store(*file, name);
	struct store plain = { 0 };
	int status = decompress_input(in, err);

	if (!status && input_is_compressed(in)) {
		status = input_to_store(in, UINT64_MAX, &plain, err);
		if (!status && input_damage(in))
			status = error_set(err, "%s", input_damage(in));
		store_close(file);
		*file = plain;
	}
	input_close(in);
	if (status)
		store_close(file);
	return status ? error_prefix(err, "%s", name) : 0;
}
