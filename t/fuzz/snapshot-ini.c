/* A snapshot. Form feeds divide the input into its files. */
#include "capture/internal.h"
#include "captured.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "snapshot.ini", "trace.ini", "cpu.ini",
					     "etm.ini",	     "trace.bin", "mem/code.bin" };
	struct store file = { file_holding(data, size), true, .size = size };
	struct tree tree = { 0 };
	struct captured c = { 0 };
	const struct capture_options options = { .keep_fragments = size % 2 };
	struct capture_run run = { &options, &captured_handler, .arg = &c };
	struct capture_reader r = capture_reader_new(&run, "s");
	struct error err;

	for (size_t i = 0, at = 0; i < COUNT_OF(names) && at < size; i++) {
		const uint8_t *end = memchr(data + at, '\f', size - at);
		size_t len = end ? (size_t)(end - data) - at : size - at;

		tree_add(&tree, names[i],
			 (struct tree_member){ .bytes = store_part(file, at, len) });
		at += len + 1;
	}
	r.tree = &tree;
	r.main_file = names[0];
	c.out = writer_to_memory(&c.frames);
	capture_reader_end(&r, snapshot_format.read(&r, NULL, &err), &err);
	writer_free(c.out);
	tree_free(&tree);
	store_close(&file);
	return 0;
}
