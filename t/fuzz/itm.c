/* The ITM parser on any bytes. Where the trace is cut into parts must change no row. */
#include "decoded.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct decode_config config;
	const struct cs_unit unit = { .protocol = PROTOCOL_ITM };

	if (!config.machine)
		config = config_with_code("none", 4);
	require_same(decoded(&config, unit, data, size, 0),
		     decoded(&config, unit, data, size, size / 2));
	survive(config, unit, cursor_over(data, size));
	return 0;
}
