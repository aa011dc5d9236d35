/* A perf.data of either kind of trace, as a file and as a live pipe. */
#include "capture/perf/perfdata.h"
#include "captured.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_live(const uint8_t *data, size_t size, const struct capture_options *options)
{
	struct captured c = { 0 };
	struct capture_reader r = { options, &captured_handler, &c, .info.path = "pipe" };
	struct input *in = input_from_memory(data, size, r.info.path);
	const uint8_t *bytes;
	struct error err;

	c.out = writer_to_memory(&c.frames);
	input_peek(in, size, &bytes, &err);
	capture_reader_end(&r, perfdata_read_live(&r, in, &err), &err);
	writer_free(c.out);
	input_close(in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct capture_options options = { .whole_payloads = size % 5 == 1 };

	read_captured(file_holding(data, size), &options);
	if (perfdata_is_pipe_mode(data, size))
		read_live(data, size, &options);
	return 0;
}
