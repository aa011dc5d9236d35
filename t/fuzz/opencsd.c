/*
 * Whatever OpenCSD makes of any bytes, our side must survive: protocol, options, 128 bytes of code,
 * trace.
 */
#include "decoded.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizers' own, absent without them */
__attribute__((weak)) void __sanitizer_set_death_callback(void (*callback)(void));

static void fail_parent(void)
{
	kill(getppid(), SIGABRT);
}

/*
 * OpenCSD may crash its process, which is no fault here. But that runs our code too, and what a
 * sanitizer finds there must not pass for such a crash. ASAN_OPTIONS=log_path=FILE gets its report.
 */
static void watch_child(void)
{
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	if (__sanitizer_set_death_callback)
		__sanitizer_set_death_callback(fail_parent);
}

__attribute__((constructor)) static void watch_children(void)
{
	pthread_atfork(NULL, NULL, watch_child);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum cs_protocol others[] = { PROTOCOL_ETM3, PROTOCOL_PTM, PROTOCOL_STM };
	struct cursor c = cursor_over(data, size);
	unsigned which = cursor_u8(&c) % (COUNT_OF(others) + 1);
	uint16_t options = cursor_u16(&c);
	struct cursor code = cursor_slice(&c, 128);
	struct cs_unit unit = etm4_unit(options);

	if (c.overrun)
		return 0;
	if (which < COUNT_OF(others)) {
		unit.protocol = others[which];
		unit.etmcr = (options & 0xd000U) | (options & 0x70U) << 24;
		unit.etmidr = unit.protocol == PROTOCOL_PTM ? 0x411cf312 : 0x410cf250;
		unit.etmccer = 0x344008f2;
	}
	struct decode_config config = config_with_code(code.at, code.left);

	config.opencsd = true;
	survive(config, unit, c);
	machine_free(config.machine);
	return 0;
}
