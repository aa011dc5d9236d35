/*
 * The native engine on any bytes: options, 128 bytes of code, trace. The fast path must change no
 * row.
 */
#include "decoded.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_over(data, size);
	struct cs_unit unit = etm4_unit(cursor_u16(&c));
	struct cursor code = cursor_slice(&c, 128);

	if (c.overrun)
		return 0;
	struct decode_config config = config_with_code(code.at, code.left);
	struct buf fast = decoded(&config, unit, c.at, c.left, c.left / 4);

	config.plain = true;
	require_same(fast, decoded(&config, unit, c.at, c.left, c.left / 4));
	survive(config, unit, c);
	machine_free(config.machine);
	return 0;
}
