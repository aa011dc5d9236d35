/* A perf.data of either kind of trace, as a file and as a live pipe. */
#include "capture/internal.h"
#include "captured.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_live(const uint8_t *data, size_t size, const struct capture_options *options)
{
	struct captured c = { 0 };
	struct capture_run run = { options, &captured_handler, .arg = &c };
	struct capture_reader r = capture_reader_new(&run, "pipe");
	struct input *in = input_from_memory(data, size, r.info.path);
	struct error err;

	c.out = writer_to_memory(&c.frames);
	capture_reader_end(&r, capture_format_read(&r, in, &err), &err);
	writer_free(c.out);
	input_close(in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct capture_options options = { .whole_payloads = size % 5 == 1 };

	read_captured(file_holding(data, size), &options);
	if (size >= 16 && load64(data + 8) == 16)
		read_live(data, size, &options);
	return 0;
}
