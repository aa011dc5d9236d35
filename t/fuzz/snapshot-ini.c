/* A snapshot. Form feeds divide the input into its files. */
#include "capture/snapshot/snapshot.h"
#include "captured.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "snapshot.ini", "trace.ini", "cpu.ini",
					     "etm.ini",	     "trace.bin", "mem/code.bin" };
	struct tree tree = {
		.spool = { .fd = file_holding(data, size), .owned = true, .size = size }
	};
	struct captured c = { 0 };
	const struct capture_options options = { .keep_fragments = size % 2 };
	struct capture_reader r = { &options, &captured_handler, &c, .info.path = "s",
				    .tree = &tree };
	struct error err;

	for (size_t i = 0, at = 0; i < COUNT_OF(names) && at < size; i++) {
		const uint8_t *end = memchr(data + at, '\f', size - at);
		size_t len = end ? (size_t)(end - data) - at : size - at;

		tree_add(&tree, names[i], (struct tree_member){ .at = at, .size = len });
		at += len + 1;
	}
	c.out = writer_to_memory(&c.frames);
	capture_reader_end(&r, snapshot_read(&r, names[0], &err), &err);
	writer_free(c.out);
	tree_free(&tree);
	return 0;
}
